/* The double of the HIP runtime, hiprtc and comgr's look-up. Each function is defined against its declaration in the
 * vendor's header. */
#include "machine/machine.h"

#pragma GCC visibility push(default)
#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#pragma GCC visibility pop

#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */

enum { KIB = 1024, UNITS = 4 };

const machine_model machine_models[2] = {
    {"gfx90a", 64, 64 * KIB, 64 * KIB, 64 * KIB, 0, 2048, 16, 1024, UINT32_MAX},
    {"gfx1030", 32, 64 * KIB, 64 * KIB, 128 * KIB, 0, 2048, 32, 1024, UINT32_MAX},
};

static const char features[] = ":sramecc+:xnack-"; /* of the first model */

static long runtime_version(void) { return machine_switch("VERSION", HIP_VERSION); }

/* ---- Devices ---- */

static _Thread_local int current;

int machine_current_device(void) { return current; }

static hipError_t check_device(int device) {
  return device >= 0 && device < machine_device_count() ? hipSuccess : hipErrorInvalidDevice;
}

hipError_t hipInit(unsigned flags) { return flags ? hipErrorInvalidValue : check_device(0); }

hipError_t hipRuntimeGetVersion(int *version) {
  *version = (int)runtime_version();
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
  *count = machine_device_count();
  return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipDeviceGet(hipDevice_t *device, int index) {
  *device = index;
  return check_device(index);
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device) {
  snprintf(name, (size_t)size, "HIP test double");
  return check_device(device);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device) {
  *bytes = machine_memory_bytes();
  return check_device(device);
}

/* A card's own name may hold an architecture too. */
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  const machine_model *model = machine_get_model();
  *properties = (hipDeviceProp_t){.name = "gfx000 test double", .warpSize = model->warp};
  snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s%s", model->arch,
           model == machine_models ? features : "");
  return check_device(device);
}

static int attribute_value(const machine_model *model, hipDeviceAttribute_t attribute) {
  switch (attribute) {
  case hipDeviceAttributeMaxThreadsPerBlock:
  case hipDeviceAttributeMaxBlockDimX:
  case hipDeviceAttributeMaxBlockDimY: return MACHINE_MAX_BLOCK;
  case hipDeviceAttributeMaxBlockDimZ: return model->max_block_z;
  case hipDeviceAttributeMaxGridDimX: return INT32_MAX;
  case hipDeviceAttributeMaxGridDimY:
  case hipDeviceAttributeMaxGridDimZ: return UINT16_MAX;
  case hipDeviceAttributeMaxSharedMemoryPerBlock: return model->shared_bytes;
  case hipDeviceAttributeWarpSize: return model->warp;
  case hipDeviceAttributeMultiprocessorCount: return UNITS;
  case hipDeviceAttributeL2CacheSize: return 4096 * KIB;
  case hipDeviceAttributeMaxThreadsPerMultiProcessor: return model->unit_threads;
  default: machine_misuse("device attribute %d is not imitated", (int)attribute);
  }
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  *value = attribute_value(machine_get_model(), attribute);
  return check_device(device);
}

hipError_t hipGetDevice(int *device) {
  *device = current;
  return hipSuccess;
}

hipError_t hipSetDevice(int device) {
  if (check_device(device) == hipSuccess) current = device;
  return check_device(device);
}

hipError_t hipDeviceSynchronize(void) { return (hipError_t)machine_device_wait(); }

const char *hipGetErrorName(hipError_t result) {
#define NAME(code)                                                                                                     \
  case code: return #code
  switch (result) {
    NAME(hipErrorInvalidValue);
    NAME(hipErrorOutOfMemory);
    NAME(hipErrorInvalidImage);
    NAME(hipErrorNotFound);
    NAME(hipErrorIllegalAddress);
    NAME(hipErrorLaunchFailure);
  default: return "hipErrorUnknown";
  }
}

/* As in ROCm 5.2. */
const char *hipGetErrorString(hipError_t result) { return hipGetErrorName(result); }

/* ---- Memory ---- */

hipError_t hipMalloc(void **memory, size_t bytes) { return (hipError_t)machine_allocate(memory, bytes, false); }
hipError_t hipFree(void *memory) { return (hipError_t)machine_release(memory, false); }

hipError_t hipHostMalloc(void **host, size_t bytes, unsigned flags) {
  if (!(flags & hipHostMallocMapped)) machine_misuse("pinned memory that kernels cannot use is not imitated");
  return (hipError_t)machine_allocate(host, bytes, true);
}

hipError_t hipHostGetDevicePointer(void **memory, void *host, unsigned flags) {
  *memory = host;
  return flags ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipHostFree(void *host) { return (hipError_t)machine_release(host, true); }

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind, hipStream_t stream) {
  if (kind != hipMemcpyDefault) machine_misuse("a copy with a stated direction is not imitated");
  return (hipError_t)machine_copy(to, from, bytes, (machine_stream *)stream);
}

hipError_t hipMemsetD8Async(hipDeviceptr_t to, unsigned char value, size_t count, hipStream_t stream) {
  return (hipError_t)machine_fill(to, value, sizeof value, count, (machine_stream *)stream);
}

hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value, size_t count, hipStream_t stream) {
  return (hipError_t)machine_fill(to, value, sizeof value, count, (machine_stream *)stream);
}

hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count, hipStream_t stream) {
  return (hipError_t)machine_fill(to, (uint32_t)value, sizeof value, count, (machine_stream *)stream);
}

/* ---- Streams and events ---- */

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
  return (hipError_t)machine_stream_create((machine_stream **)stream, flags == hipStreamNonBlocking);
}

hipError_t hipStreamDestroy(hipStream_t stream) { return (hipError_t)machine_stream_destroy((machine_stream *)stream); }
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return (hipError_t)machine_stream_wait((machine_stream *)stream);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
  if (flags) return hipErrorInvalidValue;
  return (hipError_t)machine_stream_wait_event((machine_stream *)stream, (machine_event *)event);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags) {
  if (flags != hipEventDefault) machine_misuse("event flags are not imitated");
  return (hipError_t)machine_event_create((machine_event **)event);
}

hipError_t hipEventDestroy(hipEvent_t event) { return (hipError_t)machine_event_destroy((machine_event *)event); }
hipError_t hipEventQuery(hipEvent_t event) { return (hipError_t)machine_event_query((machine_event *)event, false); }
hipError_t hipEventSynchronize(hipEvent_t event) {
  return (hipError_t)machine_event_query((machine_event *)event, true);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return (hipError_t)machine_event_record((machine_event *)event, (machine_stream *)stream);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t end) {
  return (hipError_t)machine_event_elapsed(milliseconds, (machine_event *)start, (machine_event *)end);
}

/* ---- Modules and launches ---- */

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  return (hipError_t)machine_module_load((machine_module **)module, image, runtime_version());
}

hipError_t hipModuleUnload(hipModule_t module) { return (hipError_t)machine_module_unload((machine_module *)module); }

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  *function = (hipFunction_t)module;
  return (hipError_t)machine_module_find((machine_module *)module, name);
}

hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function) {
  const machine_module *module = (machine_module *)function;
  if (attribute == HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK) *value = machine_module_max_block(module);
  else if (attribute == HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) *value = machine_module_static_bytes(module);
  else machine_misuse("function attribute %d is not imitated", (int)attribute);
  return hipSuccess;
}

/* ROCm 5.2's header says that `params` is not implemented. */
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_bytes,
                                 hipStream_t stream, void **params, void **extra) {
  if (params || !extra || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER || extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE ||
      extra[4] != HIP_LAUNCH_PARAM_END)
    return (hipError_t)machine_refuse(MACHINE_INVALID_VALUE, "arguments must come through `extra`");
  machine_launch_request request = {
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, dynamic_bytes, NULL, extra[1], *(size_t *)extra[3]};
  return (hipError_t)machine_launch((machine_module *)function, (machine_stream *)stream, &request);
}

/* ---- comgr and hiprtc ---- */

static const char *after(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const machine_model *find_model(const char *arch) {
  for (int i = 0; arch && i < 2; i++) {
    const char *rest = after(arch, machine_models[i].arch);
    if (rest && (!*rest || (i == 0 && strcmp(rest, features) == 0))) return &machine_models[i];
  }
  return NULL;
}

amd_comgr_status_t amd_comgr_get_isa_metadata(const char *isa, amd_comgr_metadata_node_t *node) {
  node->handle = 1;
  return find_model(after(isa, "amdgcn-amd-amdhsa--")) ? AMD_COMGR_STATUS_SUCCESS
                                                       : AMD_COMGR_STATUS_ERROR_INVALID_ARGUMENT;
}

amd_comgr_status_t amd_comgr_destroy_metadata(amd_comgr_metadata_node_t node) {
  if (node.handle != 1) machine_misuse("metadata that was never made is destroyed");
  return AMD_COMGR_STATUS_SUCCESS;
}

hiprtcResult hiprtcVersion(int *major, int *minor) {
  *major = 9;
  *minor = 0;
  return HIPRTC_SUCCESS;
}

const char *hiprtcGetErrorString(hiprtcResult result) {
  return result == HIPRTC_ERROR_COMPILATION ? "HIPRTC_ERROR_COMPILATION" : "HIPRTC_ERROR unknown";
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *text, const char *name, int header_count,
                                 const char **headers, const char **header_names) {
  (void)name, (void)headers, (void)header_names;
  if (header_count) machine_misuse("headers are not imitated");
  *program = (hiprtcProgram)machine_program_create(text);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram *program) {
  machine_program_destroy((machine_program *)*program);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options) {
  const machine_model *model = NULL;
  for (int i = 0; i < count && !model; i++) model = find_model(after(options[i], "--offload-arch="));
  if (!model) machine_misuse("hiprtc crashes on an architecture that it does not know");
  return machine_program_compile((machine_program *)program, model->arch, false, 0) ? HIPRTC_SUCCESS
                                                                                    : HIPRTC_ERROR_COMPILATION;
}

/* Unlike NVRTC's, the log has no NUL. */
hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t *size) {
  *size = strlen(((machine_program *)program)->log);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char *log) {
  for (const char *from = ((machine_program *)program)->log; *from;) *log++ = *from++;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t *size) {
  *size = ((machine_program *)program)->image_size;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram handle, char *code) {
  const machine_program *program = (machine_program *)handle;
  memcpy(code, program->image, program->image_size);
  return HIPRTC_SUCCESS;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name, performance-no-int-to-ptr) */
