/* Opens NVRTC and turns source into a cubin, its PTX and the assembler's report. */
#include "nvrtc_peer.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdlib.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                                                   \
  X(nvrtcCreateProgram) X(nvrtcCompileProgram) X(nvrtcDestroyProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog)  \
  X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
/* clang-format on */

static struct { FUNCTIONS(BENCH_DECLARE) } api;

void *bench_library_open(const char *variable, const char *const *names) {
  const char *chosen = getenv(variable);
  if (chosen && *chosen) return dlopen(chosen, RTLD_NOW);
  void *library = NULL;
  for (; *names && !library; names++) library = dlopen(*names, RTLD_NOW);
  return library;
}

void *bench_library_symbol(void *library, const char *name) {
  void *symbol = dlsym(library, name);
  if (!symbol) bench_fail("%s", dlerror());
  return symbol;
}

bool bench_nvrtc_present(void) {
  static const char *const names[] = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so",
                                      "/usr/local/cuda/lib64/libnvrtc.so", NULL};
  if (api.nvrtcCreateProgram) return true;
  void *library = bench_library_open("PANTILE_NVRTC_LIBRARY", names);
  if (!library) return false;
  FUNCTIONS(BENCH_LOOK_UP)
  return true;
}

static char *fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                   nvrtcResult (*get)(nvrtcProgram, char *)) {
  size_t size = 0;
  get_size(program, &size);
  char *bytes = bench_alloc(size + 1, 1);
  get(program, bytes);
  return bytes;
}

bench_cubin bench_nvrtc_build(const char *source, const char *arch) {
  if (!bench_nvrtc_present()) return (bench_cubin){.log = bench_format("NVRTC is not installed")};
  nvrtcProgram program;
  if (api.nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL)) bench_fail("NVRTC takes no program");
  char *target = bench_format("--gpu-architecture=%s", arch);
  const char *options[] = {target, "--ptxas-options=-v"};
  bool built = api.nvrtcCompileProgram(program, sizeof options / sizeof *options, options) == NVRTC_SUCCESS;
  bench_cubin cubin = {.log = fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)};
  if (built) cubin.code = fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  if (built) cubin.ptx = fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  api.nvrtcDestroyProgram(&program);
  free(target);
  return cubin;
}

bench_cubin bench_nvrtc_build_peer(const bench_suite *suite, const char *kernel, int tile, int work, const char *arch) {
  char *file = bench_read_peer(suite->folder, "cuda", kernel, "cu");
  char *source = bench_format("#define TILE %d\n#define WORK %d\n%s", tile, work, file);
  bench_cubin cubin = bench_nvrtc_build(source, arch);
  free(source);
  free(file);
  return cubin;
}

void bench_cubin_free(bench_cubin *cubin) {
  free(cubin->code);
  free(cubin->ptx);
  free(cubin->log);
}
