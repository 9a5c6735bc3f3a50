/* What is HIP's own in the back end of vendor.c. It uses only what ROCm 5 and its successors agree on. */
#include "device/vendor.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const pnt_vendor vendor;
static pnt_vendor_api api;
static struct own_api { PNT_HIP_FUNCTIONS(PNT_VENDOR_OWN_MEMBER) } own;
static int (*get_properties)(void *properties, int device);
static pnt_library_outcome outcome;

static pnt_status bind_and_start(void) {
#define SYMBOL(result, symbol, ...) {#symbol, offsetof(struct own_api, symbol)},
  static const pnt_library_symbol symbols[] = {PNT_HIP_FUNCTIONS(SYMBOL)};
  const pnt_library_search search = {
      .title = vendor.title,
      .override = "PANTILE_HIP_LIBRARY",
      .files = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "libamdhip64.so"},
      .root_variables = {"ROCM_PATH"},
      .default_root = "/opt/rocm"};
  void *library = NULL;
  PNT_TRY(pnt_vendor_start(&vendor, &search, &api, symbols, sizeof symbols / sizeof *symbols, &own, &library));
  if (pnt_library_find(library, "hipGetDevicePropertiesR0600", &get_properties)) return PNT_OK;
  return pnt_library_bind(library, vendor.title, &(pnt_library_symbol){"hipGetDeviceProperties", 0}, 1,
                          &get_properties);
}

static void start(void) { pnt_library_outcome_keep(&outcome, bind_and_start()); }

static pnt_status load(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return pnt_library_outcome_get(&outcome);
}

static void describe_result(int result, const char **name, const char **text) {
  *name = own.hipGetErrorName(result);
  *text = own.hipGetErrorString(result);
}

/* Only the properties hold the architecture, at a place that depends on the release. In every release it is the one
 * string after the card's name, which comes first. */
static int read_arch(int device, pnt_target *target) {
  _Alignas(max_align_t) char properties[VENDOR_HIP_PROPERTIES_BYTES + 1] = {0};
  int result = get_properties(properties, device);
  if (result != VENDOR_SUCCESS) return result;
  const char *arch =
      memmem(properties + VENDOR_HIP_NAME_BYTES, VENDOR_HIP_PROPERTIES_BYTES - VENDOR_HIP_NAME_BYTES, "gfx", 3);
  if (!arch) return VENDOR_INVALID_DEVICE;
  snprintf(target->arch, sizeof target->arch, "%.*s", (int)sizeof target->arch - 1, arch);
  return VENDOR_SUCCESS;
}

/* Where warps have 32 lanes, what HIP counts as a multiprocessor is a pair of compute units. */
static int describe_device(int device, pnt_target *target) {
  int compute_units = target->warp == 32 ? 2 : 1;
  target->unit_shared_bytes = compute_units * target->shared_bytes;
  target->unit_blocks = compute_units * 16;
  target->shared_granule = 512;
  target->max_grid_threads = UINT32_MAX;
  return read_arch(device, target);
}

static int context_open(int device, pnt_vendor_context *context) {
  context->hip = device;
  return VENDOR_SUCCESS;
}

static void context_close(int device) { (void)device; }

static int context_switch(pnt_vendor_context wanted, pnt_vendor_context *previous, bool *switched) {
  int result = own.hipGetDevice(&previous->hip);
  if (result != VENDOR_SUCCESS || previous->hip == wanted.hip) return result;
  *switched = true;
  return own.hipSetDevice(wanted.hip);
}

static void context_restore(pnt_vendor_context previous) { own.hipSetDevice(previous.hip); }

static int copy(void *to, const void *from, size_t bytes, void *stream) {
  return own.hipMemcpyAsync(to, from, bytes, VENDOR_HIP_COPY_DEFAULT, stream);
}

#define ATTRIBUTE(member, cuda_value, cuda_name, hip_value, hip_name) .member = (hip_value),
static const pnt_vendor vendor = {
    .name = "hip",
    .title = "the HIP runtime",
    .dialect = PNT_DIALECT_HIP,
    .oldest_version = 50000000,
    .version_units = {10000000, 100000},
    .attributes = {PNT_VENDOR_ATTRIBUTES(ATTRIBUTE)},
    .image_advice = "hiprtc and the HIP runtime must be of one ROCm release: set ROCM_PATH",
    .api = &api,
    .load = load,
    .describe_result = describe_result,
    .describe_device = describe_device,
    .context_open = context_open,
    .context_close = context_close,
    .context_switch = context_switch,
    .context_restore = context_restore,
    .copy = copy,
    .wants_packed_args = true,
};

static pnt_status count_devices(int *count) { return pnt_vendor_count(&vendor, count); }

static pnt_status open_device(int index, void **self, pnt_backend_info *info) {
  return pnt_vendor_open(&vendor, index, self, info);
}

const pnt_backend pnt_backend_hip = PNT_VENDOR_BACKEND("hip", count_devices, open_device);
