/* What is CUDA's own in the back end of vendor.c. It uses each device's primary context, as the CUDA runtime does, so
 * pointers and streams pass freely between the two. */
#include "device/vendor.h"

#include <pthread.h>
#include <stdio.h>

static const pnt_vendor vendor;
static pnt_vendor_api api;
static struct own_api { PNT_CUDA_FUNCTIONS(PNT_VENDOR_OWN_MEMBER) } own;
static pnt_library_outcome outcome;

static void start(void) {
#define SYMBOL(result, symbol, ...) {#symbol, offsetof(struct own_api, symbol)},
  static const pnt_library_symbol symbols[] = {PNT_CUDA_FUNCTIONS(SYMBOL)};
  /* The driver is no part of a toolkit, whose libcuda.so is only a stub to link against. */
  const pnt_library_search search = {
      .title = vendor.title, .override = "PANTILE_CUDA_LIBRARY", .files = {"libcuda.so.1"}};
  void *library = NULL;
  pnt_library_outcome_keep(
      &outcome, pnt_vendor_start(&vendor, &search, &api, symbols, sizeof symbols / sizeof *symbols, &own, &library));
}

static pnt_status load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return pnt_library_outcome_get(&outcome);
}

static void describe_result(int result, const char **name, const char **text) {
  own.cuGetErrorName(result, name);
  own.cuGetErrorString(result, text);
}

static int describe_device(int device, pnt_target *target) {
  int major = 0, minor = 0, opt_in_bytes = 0, unit_bytes = 0;
  const struct {
    int attribute, *value;
  } queries[] = {{VENDOR_CUDA_MAJOR, &major},
                 {VENDOR_CUDA_MINOR, &minor},
                 {VENDOR_CUDA_OPT_IN_BYTES, &opt_in_bytes},
                 {VENDOR_CUDA_UNIT_SHARED_BYTES, &unit_bytes},
                 {VENDOR_CUDA_UNIT_BLOCKS, &target->unit_blocks},
                 {VENDOR_CUDA_RESERVED_BYTES, &target->reserved_shared_bytes}};
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
    int result = api.device_attribute(queries[i].value, queries[i].attribute, device);
    if (result != VENDOR_SUCCESS) return result;
  }
  snprintf(target->arch, sizeof target->arch, "sm_%d%d", major, minor);
  if (opt_in_bytes > target->shared_bytes) target->shared_bytes = opt_in_bytes;
  target->unit_shared_bytes = unit_bytes;
  target->shared_granule = major >= 8 ? 128 : 256;
  return VENDOR_SUCCESS;
}

static int context_open(int device, pnt_vendor_context *context) {
  return own.cuDevicePrimaryCtxRetain(&context->cuda, device);
}

static void context_close(int device) { own.cuDevicePrimaryCtxRelease_v2(device); }

/* Setting a context replaces the top of the thread's stack, and setting NULL pops it, so the stack ends as it was. */
static int context_switch(pnt_vendor_context wanted, pnt_vendor_context *previous, bool *switched) {
  int result = own.cuCtxGetCurrent(&previous->cuda);
  if (result != VENDOR_SUCCESS || previous->cuda == wanted.cuda) return result;
  *switched = true;
  return own.cuCtxSetCurrent(wanted.cuda);
}

static void context_restore(pnt_vendor_context previous) { own.cuCtxSetCurrent(previous.cuda); }

static int copy(void *to, const void *from, size_t bytes, void *stream) {
  return own.cuMemcpyAsync(to, from, bytes, stream);
}

static int allow_dynamic_bytes(void *function, int bytes) {
  return own.cuFuncSetAttribute(function, VENDOR_CUDA_MAX_DYNAMIC_BYTES, bytes);
}

#define ATTRIBUTE(member, cuda_value, ...) .member = (cuda_value),
static const pnt_vendor vendor = {
    .name = "cuda",
    .title = "the CUDA driver",
    .dialect = PNT_DIALECT_CUDA,
    .oldest_version = 11020,
    .version_units = {1000, 10},
    .attributes = {PNT_VENDOR_ATTRIBUTES(ATTRIBUTE)},
    .image_advice = "the driver may be too old for this NVRTC: update it, or set PANTILE_NVRTC_LIBRARY to an NVRTC of "
                    "the driver's CUDA version",
    .api = &api,
    .load = load,
    .describe_result = describe_result,
    .describe_device = describe_device,
    .context_open = context_open,
    .context_close = context_close,
    .context_switch = context_switch,
    .context_restore = context_restore,
    .copy = copy,
    .allow_dynamic_bytes = allow_dynamic_bytes,
};

static pnt_status count_devices(int *count) { return pnt_vendor_count(&vendor, count); }

static pnt_status open_device(int index, void **self, pnt_backend_info *info) {
  return pnt_vendor_open(&vendor, index, self, info);
}

const pnt_backend pnt_backend_cuda = PNT_VENDOR_BACKEND("cuda", count_devices, open_device);
