/* The double of the CUDA driver and NVRTC. Each function is defined against its declaration in the vendor's header,
 * which also gives it its versioned name. */
#include "machine/machine.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#include <nvrtc.h>
#pragma GCC visibility pop

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The driver also exports the first version of this, which has the same parameters and is in every release. */
#undef cuEventElapsedTime
__attribute__((visibility("default"))) CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */

enum { KIB = 1024, UNITS = 4, NVRTC_MAJOR = 12, NVRTC_MINOR = 4 };

const machine_model machine_models[2] = {
    {"sm_90", 32, 48 * KIB, 227 * KIB, 228 * KIB, KIB, 2048, 32, 64, 0},
    {"sm_75", 32, 48 * KIB, 64 * KIB, 64 * KIB, 0, 1024, 16, 64, 0},
};

static long driver_version(void) { return machine_switch("VERSION", 13000); }
static int arch_number(const char *arch) { return (int)strtol(strchr(arch, '_') + 1, NULL, 10); }

/* ---- Devices and contexts ---- */

struct CUctx_st {
  atomic_int retained;
};

static struct CUctx_st contexts[MACHINE_MAX_DEVICES];
static _Thread_local CUcontext current;
static atomic_bool is_started;

int machine_current_device(void) { return current && current->retained ? (int)(current - contexts) : -1; }

static CUresult check_device(int device) {
  if (!is_started) return CUDA_ERROR_NOT_INITIALIZED;
  return device >= 0 && device < machine_device_count() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuInit(unsigned flags) {
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  is_started = machine_device_count() > 0;
  return is_started ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
  *version = (int)driver_version();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  *count = machine_device_count();
  return check_device(0);
}

CUresult cuDeviceGet(CUdevice *device, int index) {
  *device = index;
  return check_device(index);
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  snprintf(name, (size_t)size, "CUDA test double");
  return check_device(device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  *bytes = machine_memory_bytes();
  return check_device(device);
}

static int attribute_value(const machine_model *model, CUdevice_attribute attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y: return MACHINE_MAX_BLOCK;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z: return model->max_block_z;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z: return UINT16_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return model->static_bytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return model->shared_bytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return model->unit_shared_bytes;
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return model->reserved_bytes;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return model->warp;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return UNITS;
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return 4096 * KIB;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return model->unit_threads;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return model->unit_blocks;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return arch_number(model->arch) / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return arch_number(model->arch) % 10;
  default: machine_misuse("device attribute %d is not imitated", (int)attribute);
  }
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  *value = attribute_value(machine_get_model(), attribute);
  return check_device(device);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  if (check_device(device)) return check_device(device);
  *context = &contexts[device];
  contexts[device].retained++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  if (check_device(device) || contexts[device].retained-- <= 0) machine_misuse("a context is released once too often");
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
  *context = current;
  return check_device(0);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current = context;
  return check_device(0);
}

CUresult cuCtxSynchronize(void) { return (CUresult)machine_device_wait(); }

/* ---- Errors ---- */

static CUresult describe(CUresult result, const char **name, const char **text) {
#define ENTRY(code, text)                                                                                              \
  { code, #code, text }
  static const struct {
    CUresult result;
    const char *name, *text;
  } known[] = {ENTRY(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
               ENTRY(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
               ENTRY(CUDA_ERROR_INVALID_IMAGE, "device kernel image is invalid"),
               ENTRY(CUDA_ERROR_NOT_FOUND, "named symbol not found"),
               ENTRY(CUDA_ERROR_ILLEGAL_ADDRESS, "an illegal memory access was encountered"),
               ENTRY(CUDA_ERROR_LAUNCH_FAILED, "unspecified launch failure")};
  *name = *text = NULL;
  for (size_t i = 0; i < sizeof known / sizeof *known; i++)
    if (known[i].result == result) *name = known[i].name, *text = known[i].text;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult result, const char **name) { return describe(result, name, &(const char *){NULL}); }
CUresult cuGetErrorString(CUresult result, const char **text) { return describe(result, &(const char *){NULL}, text); }

/* ---- Memory ---- */

CUresult cuMemAlloc(CUdeviceptr *memory, size_t bytes) {
  void *address = NULL;
  machine_result result = machine_allocate(&address, bytes, false);
  memcpy(memory, &address, sizeof address);
  return (CUresult)result;
}

CUresult cuMemFree(CUdeviceptr memory) { return (CUresult)machine_release((void *)memory, false); }

CUresult cuMemHostAlloc(void **host, size_t bytes, unsigned flags) {
  if (!(flags & CU_MEMHOSTALLOC_DEVICEMAP)) machine_misuse("pinned memory that kernels cannot use is not imitated");
  return (CUresult)machine_allocate(host, bytes, true);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *memory, void *host, unsigned flags) {
  memcpy(memory, &host, sizeof host);
  return flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *host) { return (CUresult)machine_release(host, true); }

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return (CUresult)machine_copy((void *)to, (void *)from, bytes, (machine_stream *)stream);
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return (CUresult)machine_fill((void *)to, value, sizeof value, count, (machine_stream *)stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return (CUresult)machine_fill((void *)to, value, sizeof value, count, (machine_stream *)stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return (CUresult)machine_fill((void *)to, value, sizeof value, count, (machine_stream *)stream);
}

/* ---- Streams and events ---- */

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  return (CUresult)machine_stream_create((machine_stream **)stream, flags == CU_STREAM_NON_BLOCKING);
}

CUresult cuStreamDestroy(CUstream stream) { return (CUresult)machine_stream_destroy((machine_stream *)stream); }
CUresult cuStreamSynchronize(CUstream stream) { return (CUresult)machine_stream_wait((machine_stream *)stream); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  if (flags) return CUDA_ERROR_INVALID_VALUE;
  return (CUresult)machine_stream_wait_event((machine_stream *)stream, (machine_event *)event);
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  if (flags != CU_EVENT_DEFAULT) machine_misuse("event flags are not imitated");
  return (CUresult)machine_event_create((machine_event **)event);
}

CUresult cuEventDestroy(CUevent event) { return (CUresult)machine_event_destroy((machine_event *)event); }
CUresult cuEventQuery(CUevent event) { return (CUresult)machine_event_query((machine_event *)event, false); }
CUresult cuEventSynchronize(CUevent event) { return (CUresult)machine_event_query((machine_event *)event, true); }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return (CUresult)machine_event_record((machine_event *)event, (machine_stream *)stream);
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return (CUresult)machine_event_elapsed(milliseconds, (machine_event *)start, (machine_event *)end);
}

/* ---- Modules and launches ---- */

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  return (CUresult)machine_module_load((machine_module **)module, image, driver_version());
}

CUresult cuModuleUnload(CUmodule module) { return (CUresult)machine_module_unload((machine_module *)module); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  *function = (CUfunction)module;
  return (CUresult)machine_module_find((machine_module *)module, name);
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
  const machine_module *module = (machine_module *)function;
  if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) *value = machine_module_max_block(module);
  else if (attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) *value = machine_module_static_bytes(module);
  else machine_misuse("function attribute %d is not imitated", (int)attribute);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
  return (CUresult)machine_module_allow_dynamic((machine_module *)function, value);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned dynamic_bytes, CUstream stream, void **params,
                        void **extra) {
  if (extra) machine_misuse("arguments through `extra` are not imitated");
  machine_launch_request request = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_bytes, params, NULL, 0};
  return (CUresult)machine_launch((machine_module *)function, (machine_stream *)stream, &request);
}

/* ---- NVRTC ---- */

static const int known_archs[] = {75, 80, 86, 89, 90};

nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = NVRTC_MAJOR;
  *minor = NVRTC_MINOR;
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
  return result == NVRTC_ERROR_COMPILATION ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR unknown";
}

static int known_arch_count(void) {
  int count = sizeof known_archs / sizeof *known_archs;
  while (count > 1 && known_archs[count - 1] > machine_switch("NEWEST_ARCH", INT32_MAX)) count--;
  return count;
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
  *count = known_arch_count();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int *archs) {
  memcpy(archs, known_archs, (size_t)known_arch_count() * sizeof *archs);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *text, const char *name, int header_count,
                               const char *const *headers, const char *const *header_names) {
  (void)name, (void)headers, (void)header_names;
  if (header_count) machine_misuse("headers are not imitated");
  *program = (nvrtcProgram)machine_program_create(text);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
  machine_program_destroy((machine_program *)*program);
  return NVRTC_SUCCESS;
}

/* A cubin needs a driver of NVRTC's major version, and PTX one of its minor version too. */
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  static const char prefix[] = "--gpu-architecture=";
  const char *arch = NULL;
  for (int i = 0; i < count; i++)
    if (strncmp(options[i], prefix, strlen(prefix)) == 0) arch = options[i] + strlen(prefix);
  bool is_known = false;
  for (int i = 0; arch && i < known_arch_count(); i++) is_known |= known_archs[i] == arch_number(arch);
  if (!is_known) return NVRTC_ERROR_INVALID_OPTION;

  bool is_ptx = strncmp(arch, "compute_", strlen("compute_")) == 0;
  long needed = NVRTC_MAJOR * 1000 + (is_ptx ? NVRTC_MINOR * 10 : 0);
  return machine_program_compile((machine_program *)program, arch, is_ptx, needed) ? NVRTC_SUCCESS
                                                                                   : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
  *size = strlen(((machine_program *)program)->log) + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  const char *text = ((machine_program *)program)->log;
  memcpy(log, text, strlen(text) + 1);
  return NVRTC_SUCCESS;
}

static size_t image_size(nvrtcProgram handle, bool is_ptx) {
  const machine_program *program = (machine_program *)handle;
  return program->is_portable == is_ptx ? program->image_size : 0;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
  *size = image_size(program, false);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
  memcpy(cubin, ((machine_program *)program)->image, image_size(program, false));
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
  *size = image_size(program, true);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) {
  memcpy(ptx, ((machine_program *)program)->image, image_size(program, true));
  return NVRTC_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */
