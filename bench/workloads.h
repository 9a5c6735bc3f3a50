/* The workloads: their sizes, inputs and expected results. Inputs are small whole numbers, so every order of
 * floating-point operations gives the same result and a check can be exact. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include <pantile.h>

typedef enum bench_kernel {
  BENCH_TRANSPOSE,
  BENCH_SUM,
  BENCH_CONVOLVE,
  BENCH_SGEMM,
  BENCH_HISTOGRAM,
  BENCH_SCAN,
  BENCH_SPECTRAL,
  BENCH_KERNEL_COUNT
} bench_kernel;

/* The usual tiles, and the constants of the kernel files. */
enum { BENCH_TILE = 32, BENCH_BLOCK = 256, BENCH_NQ = 8 };
enum { BENCH_RADIUS = 2, BENCH_WIDTH = 2 * BENCH_RADIUS + 1, BENCH_BINS = 256, BENCH_ITEMS = 64 };
enum { BENCH_MAX_SIZES = 2, BENCH_MAX_ARRAYS = 4 };

/* SMALL does not divide by any tile. */
typedef enum bench_scale { BENCH_SMALL, BENCH_CPU, BENCH_GPU } bench_scale;

typedef struct bench_array {
  pnt_type type;
  size_t count;
  void *data;
  double tolerance; /* of a result: the error allowed, as a share of its largest magnitude */
} bench_array;

/* A kernel takes the sizes, the tile and the arrays, in this order. The last array is its output, and here holds what
 * is expected. */
typedef struct bench_problem {
  bench_kernel kernel;
  int sizes[BENCH_MAX_SIZES], tile;
  size_t size_count, array_count;
  bench_array arrays[BENCH_MAX_ARRAYS];
  bool accumulates;    /* the output must start as zeros */
  double bytes, flops; /* the least that must move; operations, of which one on doubles counts as two */
} bench_problem;

const char *bench_kernel_name(bench_kernel kernel);
int bench_kernel_size(bench_kernel kernel, bench_scale scale);
int bench_kernel_tile(bench_kernel kernel);

bench_problem bench_problem_create(bench_kernel kernel, int size);
/* Appends an array of whole numbers from [0, 2^bits); with zero bits, of zeros. */
void *bench_problem_add(bench_problem *problem, pnt_type type, size_t count, int bits);
void bench_problem_free(bench_problem *problem);

/* The grid and block of a hand-written kernel in which each hardware thread does `work` threads' work. */
typedef struct bench_shape {
  unsigned grid[2], block[2];
} bench_shape;
bench_shape bench_kernel_shape(bench_kernel kernel, int size, int tile, int work);

#endif
