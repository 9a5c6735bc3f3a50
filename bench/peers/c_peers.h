/* The workloads in C with OpenMP, built for the host's instruction set. */
#ifndef BENCH_C_PEERS_H
#define BENCH_C_PEERS_H

#include "../workloads.h"

/* `sizes` and `arrays` are in the order of the kernel's parameters. */
typedef void bench_c_fn(const int *sizes, void *const *arrays);

/* By bench_kernel. The kernels' own source read as C with a constant tile; the same with the guards removed by hand,
 * for sizes that divide by the tile; and plain loops with no tile. */
extern bench_c_fn *const bench_c_guarded[], *const bench_c_unguarded[], *const bench_c_plain[];
/* The same, built to prefer 512-bit vectors where the processor has them. */
extern bench_c_fn *const bench_c_guarded_wide[], *const bench_c_unguarded_wide[], *const bench_c_plain_wide[];
/* By bench_other, at both widths. */
extern bench_c_fn *const bench_c_others[], *const bench_c_others_wide[];
/* In Kokkos, at both widths: without guards, then with them. */
extern bench_c_fn *const bench_kokkos[2][BENCH_KERNEL_COUNT], *const bench_kokkos_wide[2][BENCH_KERNEL_COUNT];
bool bench_c_has_wide_vectors(void);

/* Copies `bytes`, a multiple of 64 at an address that is one too, with stores that bypass the cache where there are
 * any. */
void bench_c_stream(void *to, const void *from, size_t bytes);
void bench_c_memcpy(void *to, const void *from, size_t bytes);
/* Runs independent multiply-adds on every worker and returns the count of float operations, or 0 if they went wrong. */
double bench_c_multiply_add(void);
void bench_c_empty(int teams, int write, float *out);

#endif
