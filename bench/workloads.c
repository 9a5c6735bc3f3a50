/* Makes each workload's inputs and computes its result from the definition, with no tile and no shared code. */
#include "workloads.h"

#include "support.h"

#include <stdlib.h>

void *bench_problem_add(bench_problem *problem, pnt_type type, size_t count, int bits) {
  void *data = bench_alloc(count, pnt_type_size(type));
  const uint64_t seed = (uint64_t)problem->array_count << 40;
  problem->arrays[problem->array_count++] = (bench_array){type, count, .data = data};
  problem->bytes += (double)(count * pnt_type_size(type));
  if (!bits) return data;
#pragma omp parallel for
  for (size_t i = 0; i < count; i++) {
    uint64_t mixed = (seed + i + 1) * 0x9e3779b97f4a7c15;
    int value = (int)((mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9 >> (64 - bits));
    if (type == PNT_F32) ((float *)data)[i] = (float)value;
    else if (type == PNT_F64) ((double *)data)[i] = value;
    else if (type == PNT_U8) ((unsigned char *)data)[i] = (unsigned char)value;
    else ((int *)data)[i] = value;
  }
  return data;
}

static void make_transpose(bench_problem *problem, size_t n) {
  const float *in = bench_problem_add(problem, PNT_F32, n * n, 24);
  float *out = bench_problem_add(problem, PNT_F32, n * n, 0);
#pragma omp parallel for
  for (size_t c = 0; c < n; c++)
    for (size_t r = 0; r < n; r++) out[c * n + r] = in[r * n + c];
}

static void make_sum(bench_problem *problem, size_t n) {
  const float *in = bench_problem_add(problem, PNT_F32, n, 12);
  float *partial = bench_problem_add(problem, PNT_F32, (n + BENCH_BLOCK - 1) / BENCH_BLOCK, 0);
  for (size_t i = 0; i < n; i++) partial[i / BENCH_BLOCK] += in[i];
  problem->flops = (double)n;
}

static void make_convolve(bench_problem *problem, size_t n) {
  const float *weights = bench_problem_add(problem, PNT_F32, (size_t)BENCH_WIDTH * BENCH_WIDTH, 8);
  const float *in = bench_problem_add(problem, PNT_F32, n * n, 8);
  float *out = bench_problem_add(problem, PNT_F32, n * n, 0);
#pragma omp parallel for
  for (size_t r = 0; r < n; r++)
    for (size_t j = 0; j < BENCH_WIDTH; j++)
      for (size_t i = 0; i < BENCH_WIDTH; i++)
        for (size_t c = 0; c < n; c++) {
          size_t y = r + j - BENCH_RADIUS, x = c + i - BENCH_RADIUS; /* one before the edge wraps round */
          if (y < n && x < n) out[r * n + c] += weights[j * BENCH_WIDTH + i] * in[y * n + x];
        }
  problem->flops = 2.0 * BENCH_WIDTH * BENCH_WIDTH * (double)(n * n);
}

static void make_sgemm(bench_problem *problem, size_t n) {
  enum { ROWS_AT_ONCE = 8 }; /* so that b is not read from memory for every row */
  const float *a = bench_problem_add(problem, PNT_F32, n * n, 5), *b = bench_problem_add(problem, PNT_F32, n * n, 5);
  float *c = bench_problem_add(problem, PNT_F32, n * n, 0);
#pragma omp parallel for
  for (size_t first = 0; first < n; first += ROWS_AT_ONCE)
    for (size_t k = 0; k < n; k++)
      for (size_t r = first; r < first + ROWS_AT_ONCE && r < n; r++)
        for (size_t x = 0; x < n; x++) c[r * n + x] += a[r * n + k] * b[k * n + x];
  problem->flops = 2.0 * (double)(n * n * n);
}

static void make_histogram(bench_problem *problem, size_t n) {
  const unsigned char *in = bench_problem_add(problem, PNT_U8, n, 8);
  unsigned *bins = bench_problem_add(problem, PNT_U32, BENCH_BINS, 0);
  for (size_t i = 0; i < n; i++) bins[in[i]]++;
  problem->accumulates = true;
}

static void make_scan(bench_problem *problem, size_t n) {
  const int *in = bench_problem_add(problem, PNT_I32, n, 16);
  int *out = bench_problem_add(problem, PNT_I32, n, 0);
  for (size_t i = 0; i < n; i++) out[i] = in[i] + (i % BENCH_BLOCK ? out[i - 1] : 0);
}

/* Each point takes the gradient, multiplies it by its symmetric 3 x 3 factor, and scatters it back along the axes. */
static void make_spectral(bench_problem *problem, size_t elements) {
  enum { NQ = BENCH_NQ, POINTS = NQ * NQ * NQ };
  static const size_t stride[3] = {1, NQ, POINTS / NQ}, factor[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
  const double *d = bench_problem_add(problem, PNT_F64, POINTS / NQ, 6);
  const double *g = bench_problem_add(problem, PNT_F64, 6 * elements * POINTS, 8);
  const double *u = bench_problem_add(problem, PNT_F64, elements * POINTS, 8);
  double *w = bench_problem_add(problem, PNT_F64, elements * POINTS, 0);
#pragma omp parallel for
  for (size_t e = 0; e < elements; e++)
    for (size_t p = 0; p < POINTS; p++) {
      size_t at[3], line[3];
      double gradient[3] = {0};
      for (int a = 0; a < 3; a++) {
        at[a] = p / stride[a] % NQ;
        line[a] = e * POINTS + p - at[a] * stride[a];
        for (size_t m = 0; m < NQ; m++) gradient[a] += d[at[a] * NQ + m] * u[line[a] + m * stride[a]];
      }
      for (int a = 0; a < 3; a++) {
        double flux = 0;
        for (int b = 0; b < 3; b++) flux += g[(6 * e + factor[a][b]) * POINTS + p] * gradient[b];
        for (size_t m = 0; m < NQ; m++) w[line[a] + m * stride[a]] += d[at[a] * NQ + m] * flux;
      }
    }
  problem->flops = 2.0 * (12 * NQ + 15) * (double)(elements * POINTS);
}

static const struct workload {
  const char *name;
  void (*make)(bench_problem *problem, size_t size);
  size_t size_count;
  int tile, sizes[3]; /* by bench_scale */
} workloads[BENCH_KERNEL_COUNT] = {
    [BENCH_TRANSPOSE] = {"transpose", make_transpose, 2, BENCH_TILE, {101, 4096, 8192}},
    [BENCH_SUM] = {"sum", make_sum, 1, BENCH_BLOCK, {5001, 32 << 20, 128 << 20}},
    [BENCH_CONVOLVE] = {"convolve", make_convolve, 2, BENCH_TILE, {101, 2048, 8192}},
    [BENCH_SGEMM] = {"sgemm", make_sgemm, 1, BENCH_TILE, {75, 1024, 4096}},
    [BENCH_HISTOGRAM] = {"histogram", make_histogram, 1, BENCH_BLOCK, {70001, 64 << 20, 512 << 20}},
    [BENCH_SCAN] = {"scan", make_scan, 1, BENCH_BLOCK, {5001, 16 << 20, 64 << 20}},
    [BENCH_SPECTRAL] = {"spectral", make_spectral, 1, BENCH_NQ, {7, 4096, 32768}},
};

const char *bench_kernel_name(bench_kernel kernel) { return workloads[kernel].name; }
int bench_kernel_size(bench_kernel kernel, bench_scale scale) { return workloads[kernel].sizes[scale]; }
int bench_kernel_tile(bench_kernel kernel) { return workloads[kernel].tile; }

bench_problem bench_problem_create(bench_kernel kernel, int size) {
  const struct workload *workload = &workloads[kernel];
  bench_problem problem = {kernel, {size, size}, workload->tile, .size_count = workload->size_count};
  workload->make(&problem, (size_t)size);
  return problem;
}

void bench_problem_free(bench_problem *problem) {
  for (size_t i = 0; i < problem->array_count; i++) free(problem->arrays[i].data);
}

bench_shape bench_kernel_shape(bench_kernel kernel, int size, int tile, int work) {
  int span = kernel == BENCH_HISTOGRAM ? tile * BENCH_ITEMS : tile;
  unsigned teams = (unsigned)((size + span - 1) / span), edge = (unsigned)tile, part = (unsigned)(tile / work);
  switch (kernel) {
  case BENCH_TRANSPOSE:
  case BENCH_CONVOLVE:
  case BENCH_SGEMM: return (bench_shape){{teams, teams}, {edge, part}};
  case BENCH_SPECTRAL: return (bench_shape){{(unsigned)size, 1}, {edge, edge}};
  default: return (bench_shape){{teams, 1}, {part, 1}};
  }
}
