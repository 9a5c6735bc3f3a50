/* Ranges for NVIDIA's profilers. NVTX is only headers: they load the library that a tool names in the environment. */
#include "runtime/profile/parts.h"

#include <stdlib.h>

#ifdef PNT_HAS_NVTX
#include <nvtx3/nvToolsExt.h>

bool pnt_nvtx_has_tool(void) { return getenv("NVTX_INJECTION64_PATH") != NULL; }
void pnt_nvtx_push(const char *name) { nvtxRangePushA(name); }
void pnt_nvtx_pop(void) { nvtxRangePop(); }
#else
bool pnt_nvtx_has_tool(void) { return false; }
void pnt_nvtx_push(const char *name) { (void)name; }
void pnt_nvtx_pop(void) {}
#endif
