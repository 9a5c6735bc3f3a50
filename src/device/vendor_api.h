/* Our declarations of the CUDA driver API and the HIP runtime, so that the library builds with neither toolkit.
 * tests/linkage holds every line to the vendors' own headers.
 *
 * Handles and device addresses are all `void *`, which is passed as CUDA's 64-bit CUdeviceptr is. Every function
 * returns an int. CUDA still exports the 32-bit forerunner of each _v2 function under the plain name. */
#ifndef PNT_DEVICE_VENDOR_API_H
#define PNT_DEVICE_VENDOR_API_H

#include <stddef.h>

/* X(member, CUDA's symbol, HIP's symbol, parameters...) */
#define PNT_VENDOR_FUNCTIONS(X)                                                                                        \
  X(init, cuInit, hipInit, unsigned flags)                                                                             \
  X(version, cuDriverGetVersion, hipRuntimeGetVersion, int *version)                                                   \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, int *count)                                                     \
  X(device_get, cuDeviceGet, hipDeviceGet, int *device, int index)                                                     \
  X(device_name, cuDeviceGetName, hipDeviceGetName, char *name, int size, int device)                                  \
  X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, size_t *bytes, int device)                                  \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int *value, int attribute, int device)              \
  X(device_wait, cuCtxSynchronize, hipDeviceSynchronize, void)                                                         \
  X(allocate, cuMemAlloc_v2, hipMalloc, void **memory, size_t bytes)                                                   \
  X(release, cuMemFree_v2, hipFree, void *memory)                                                                      \
  X(host_allocate, cuMemHostAlloc, hipHostMalloc, void **host, size_t bytes, unsigned flags)                           \
  X(host_address, cuMemHostGetDevicePointer_v2, hipHostGetDevicePointer, void **memory, void *host, unsigned flags)    \
  X(host_release, cuMemFreeHost, hipHostFree, void *host)                                                              \
  X(fill8, cuMemsetD8Async, hipMemsetD8Async, void *to, unsigned char value, size_t count, void *stream)               \
  X(fill16, cuMemsetD16Async, hipMemsetD16Async, void *to, unsigned short value, size_t count, void *stream)           \
  X(fill32, cuMemsetD32Async, hipMemsetD32Async, void *to, unsigned value, size_t count, void *stream)                 \
  X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, void **stream, unsigned flags)                            \
  X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, void *stream)                                                \
  X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, void *stream)                                              \
  X(stream_wait_event, cuStreamWaitEvent, hipStreamWaitEvent, void *stream, void *event, unsigned flags)               \
  X(event_create, cuEventCreate, hipEventCreateWithFlags, void **event, unsigned flags)                                \
  X(event_destroy, cuEventDestroy_v2, hipEventDestroy, void *event)                                                    \
  X(event_record, cuEventRecord, hipEventRecord, void *event, void *stream)                                            \
  X(event_query, cuEventQuery, hipEventQuery, void *event)                                                             \
  X(event_wait, cuEventSynchronize, hipEventSynchronize, void *event)                                                  \
  X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, float *milliseconds, void *start, void *end)               \
  X(module_load, cuModuleLoadData, hipModuleLoadData, void **module, const void *image)                                \
  X(module_unload, cuModuleUnload, hipModuleUnload, void *module)                                                      \
  X(module_function, cuModuleGetFunction, hipModuleGetFunction, void **function, void *module, const char *name)       \
  X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, int *value, int attribute, void *function)            \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,  \
    unsigned block_x, unsigned block_y, unsigned block_z, unsigned dynamic_bytes, void *stream, void **params,         \
    void **extra)

/* X(result, symbol, parameters...): what has no twin with the same parameters. */
#define PNT_CUDA_FUNCTIONS(X)                                                                                          \
  X(int, cuGetErrorName, int result, const char **name)                                                                \
  X(int, cuGetErrorString, int result, const char **text)                                                              \
  X(int, cuDevicePrimaryCtxRetain, void **context, int device)                                                         \
  X(int, cuDevicePrimaryCtxRelease_v2, int device)                                                                     \
  X(int, cuCtxGetCurrent, void **context)                                                                              \
  X(int, cuCtxSetCurrent, void *context)                                                                               \
  X(int, cuMemcpyAsync, void *to, const void *from, size_t bytes, void *stream)                                        \
  X(int, cuFuncSetAttribute, void *function, int attribute, int value)

#define PNT_HIP_FUNCTIONS(X)                                                                                           \
  X(const char *, hipGetErrorName, int result)                                                                         \
  X(const char *, hipGetErrorString, int result)                                                                       \
  X(int, hipGetDevice, int *device)                                                                                    \
  X(int, hipSetDevice, int device)                                                                                     \
  X(int, hipMemcpyAsync, void *to, const void *from, size_t bytes, int kind, void *stream)

/* X(name, value, CUDA's name, HIP's name): constants on which the two agree. */
#define PNT_VENDOR_CONSTANTS(X)                                                                                        \
  X(VENDOR_SUCCESS, 0, CUDA_SUCCESS, hipSuccess)                                                                       \
  X(VENDOR_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                                            \
  X(VENDOR_NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice)                                                     \
  X(VENDOR_INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice)                                      \
  X(VENDOR_INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage)                                         \
  X(VENDOR_NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU, hipErrorNoBinaryForGpu)                                       \
  X(VENDOR_INVALID_CODE, 218, CUDA_ERROR_INVALID_PTX, hipErrorInvalidKernelFile)                                       \
  X(VENDOR_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                                     \
  X(VENDOR_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress)                                   \
  X(VENDOR_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut)                                             \
  X(VENDOR_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)                                        \
  X(VENDOR_STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                                       \
  X(VENDOR_HOST_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                                          \
  X(VENDOR_HOST_MAPPED, 2, CU_MEMHOSTALLOC_DEVICEMAP, hipHostMallocMapped)                                             \
  X(VENDOR_FUNCTION_MAX_BLOCK, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)   \
  X(VENDOR_FUNCTION_STATIC_BYTES, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)

/* X(member, CUDA's value, CUDA's name, HIP's value, HIP's name): device attributes. The y and z axes follow x. */
#define PNT_VENDOR_ATTRIBUTES(X)                                                                                       \
  X(max_block, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 56, hipDeviceAttributeMaxThreadsPerBlock)                 \
  X(max_block_x, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 26, hipDeviceAttributeMaxBlockDimX)                           \
  X(max_grid_x, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 29, hipDeviceAttributeMaxGridDimX)                              \
  X(shared_bytes, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 74, hipDeviceAttributeMaxSharedMemoryPerBlock)   \
  X(warp, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 87, hipDeviceAttributeWarpSize)                                           \
  X(units, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 63, hipDeviceAttributeMultiprocessorCount)                    \
  X(cache_bytes, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 19, hipDeviceAttributeL2CacheSize)                             \
  X(unit_threads, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 57,                                          \
    hipDeviceAttributeMaxThreadsPerMultiProcessor)

/* X(name, value, the vendor's name) */
#define PNT_CUDA_CONSTANTS(X)                                                                                          \
  X(VENDOR_CUDA_PTX_TOO_NEW, 222, CUDA_ERROR_UNSUPPORTED_PTX_VERSION)                                                  \
  X(VENDOR_CUDA_STACK_ERROR, 714, CUDA_ERROR_HARDWARE_STACK_ERROR)                                                     \
  X(VENDOR_CUDA_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)                                               \
  X(VENDOR_CUDA_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)                                               \
  X(VENDOR_CUDA_UNIT_SHARED_BYTES, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)                       \
  X(VENDOR_CUDA_OPT_IN_BYTES, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)                               \
  X(VENDOR_CUDA_UNIT_BLOCKS, 106, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR)                                   \
  X(VENDOR_CUDA_RESERVED_BYTES, 111, CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)                             \
  X(VENDOR_CUDA_MAX_DYNAMIC_BYTES, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)

#define PNT_HIP_CONSTANTS(X)                                                                                           \
  X(VENDOR_HIP_COPY_DEFAULT, 4, hipMemcpyDefault)                                                                      \
  X(VENDOR_HIP_PARAM_BUFFER, 1, HIP_LAUNCH_PARAM_BUFFER_POINTER)                                                       \
  X(VENDOR_HIP_PARAM_SIZE, 2, HIP_LAUNCH_PARAM_BUFFER_SIZE)                                                            \
  X(VENDOR_HIP_PARAM_END, 3, HIP_LAUNCH_PARAM_END)

#define PNT_VENDOR_ENUMERATOR(name, value, ...) name = (value),
enum {
  PNT_VENDOR_CONSTANTS(PNT_VENDOR_ENUMERATOR) PNT_CUDA_CONSTANTS(PNT_VENDOR_ENUMERATOR)
      PNT_HIP_CONSTANTS(PNT_VENDOR_ENUMERATOR)
};

/* Room for hipDeviceProp_t, whose layout changes from release to release. */
enum { VENDOR_HIP_PROPERTIES_BYTES = 8192, VENDOR_HIP_NAME_BYTES = 256 };

#endif
