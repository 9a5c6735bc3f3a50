/* Kernels of other kinds than the seven workloads, which show how far the CPU passes carry. Each has a file in
 * kernels/others, a result made from its definition, and a twin in peers/others.c. */
#ifndef BENCH_OTHERS_H
#define BENCH_OTHERS_H

#include "workloads.h"

typedef enum bench_other {
  BENCH_STENCIL,
  BENCH_NBODY,
  BENCH_SOFTMAX,
  BENCH_BITONIC,
  BENCH_KMEANS,
  BENCH_LIFE,
  BENCH_PATHFINDER,
  BENCH_SPMV,
  BENCH_HAAR,
  BENCH_MEDIAN,
  BENCH_UNEVEN,
  BENCH_OTHER_COUNT
} bench_other;

/* Their tiles are BENCH_TILE, BENCH_BLOCK and these. */
enum { BENCH_SMALL_TILE = 16, BENCH_SMALL_BLOCK = 128 };
enum { BENCH_DIMENSIONS = 8, BENCH_CENTRES = 32, BENCH_REACH = 256 };

const char *bench_other_name(bench_other other);
/* The kernels that it shares a mean with: "tuned" if a pass was widened for it, else "others" or "uneven". */
const char *bench_other_series(bench_other other);
/* The problem's `kernel` means nothing. */
bench_problem bench_other_create(bench_other other, bool small);

#endif
