/* Our declarations of NVRTC, hiprtc and comgr. tests/linkage holds every line to the vendors' own headers. */
#ifndef PNT_TOOLCHAIN_RTC_API_H
#define PNT_TOOLCHAIN_RTC_API_H

#include <stddef.h>
#include <stdint.h>

/* X(result, member, NVRTC's symbol, hiprtc's symbol, parameters...) */
#define PNT_RTC_FUNCTIONS(X)                                                                                           \
  X(int, version, nvrtcVersion, hiprtcVersion, int *major, int *minor)                                                 \
  X(const char *, describe, nvrtcGetErrorString, hiprtcGetErrorString, int result)                                     \
  X(int, create, nvrtcCreateProgram, hiprtcCreateProgram, void **program, const char *text, const char *name,          \
    int header_count, const char **headers, const char **header_names)                                                 \
  X(int, destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, void **program)                                           \
  X(int, compile, nvrtcCompileProgram, hiprtcCompileProgram, void *program, int option_count, const char **options)    \
  X(int, log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, void *program, size_t *size)                       \
  X(int, log, nvrtcGetProgramLog, hiprtcGetProgramLog, void *program, char *log)                                       \
  X(int, binary_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, void *program, size_t *size)                               \
  X(int, binary, nvrtcGetCUBIN, hiprtcGetCode, void *program, char *binary)

/* X(result, symbol, parameters...) */
#define PNT_NVRTC_FUNCTIONS(X)                                                                                         \
  X(int, nvrtcGetPTXSize, void *program, size_t *size)                                                                 \
  X(int, nvrtcGetPTX, void *program, char *ptx)                                                                        \
  X(int, nvrtcGetNumSupportedArchs, int *count)                                                                        \
  X(int, nvrtcGetSupportedArchs, int *archs)

/* comgr's metadata node is a struct of one 64-bit handle. */
typedef struct pnt_comgr_node {
  uint64_t handle;
} pnt_comgr_node;

#define PNT_COMGR_FUNCTIONS(X)                                                                                         \
  X(int, amd_comgr_get_isa_metadata, const char *isa, pnt_comgr_node *node)                                            \
  X(int, amd_comgr_destroy_metadata, pnt_comgr_node node)

/* X(name, value, NVRTC's name, hiprtc's name) */
#define PNT_RTC_CONSTANTS(X)                                                                                           \
  X(RTC_SUCCESS, 0, NVRTC_SUCCESS, HIPRTC_SUCCESS)                                                                     \
  X(RTC_OUT_OF_MEMORY, 1, NVRTC_ERROR_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY)                                       \
  X(RTC_NO_BUILTINS, 7, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE, HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE)

#define PNT_RTC_ENUMERATOR(name, value, ...) name = (value),
enum { PNT_RTC_CONSTANTS(PNT_RTC_ENUMERATOR) };

#endif
