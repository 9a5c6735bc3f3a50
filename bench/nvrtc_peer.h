/* Builds CUDA source with NVRTC, which is opened at run time and needs no GPU. */
#ifndef BENCH_NVRTC_PEER_H
#define BENCH_NVRTC_PEER_H

#include "harness.h"

/* dlsym for a function of a vendor's header. The name is expanded first, since cuda.h maps some to their _v2. */
#define BENCH_QUOTE(name) #name
#define BENCH_DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a member's name */
#define BENCH_LOOK_UP(name) *(void **)&api.name = bench_library_symbol(library, BENCH_QUOTE(name));
void *bench_library_symbol(void *library, const char *name);
/* The library that Pantile would open: the one that the variable names, else the first of `names`, which end with NULL.
 */
void *bench_library_open(const char *variable, const char *const *names);

typedef struct bench_cubin {
  char *code, *ptx, *log; /* `code` is NULL if the build failed; the log has ptxas's figures */
} bench_cubin;

bool bench_nvrtc_present(void);
bench_cubin bench_nvrtc_build(const char *source, const char *arch);
/* One kernel of peers/cuda. */
bench_cubin bench_nvrtc_build_peer(const bench_suite *suite, const char *kernel, int tile, int work, const char *arch);
void bench_cubin_free(bench_cubin *cubin);

#endif
