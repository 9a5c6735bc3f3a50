/* Makes the inputs of the other kernels, and computes their results from the definition. */
#include "others.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* For results that are rounded, as a share of the largest. */
static const double rounding = 1e-4;

static void make_stencil(bench_problem *problem, size_t n) {
  const double *u = bench_problem_add(problem, PNT_F64, n * n * n, 16);
  double *out = bench_problem_add(problem, PNT_F64, n * n * n, 0);
  for (size_t at = 0; at < n * n * n; at++) out[at] = -6 * u[at];
  for (size_t stride = 1; stride <= n * n; stride *= n)
    for (size_t first = 0; first < n * n * n; first += stride * n)
      for (size_t at = first; at < first + stride * (n - 1); at++) {
        out[at] += u[at + stride];
        out[at + stride] += u[at];
      }
  problem->flops = 2.0 * 7 * (double)(n * n * n);
}

static void make_nbody(bench_problem *problem, size_t n) {
  const float *bodies = bench_problem_add(problem, PNT_F32, 4 * n, 6);
  float *pull = bench_problem_add(problem, PNT_F32, 3 * n, 0);
#pragma omp parallel for
  for (size_t i = 0; i < n; i++) {
    double total[3] = {0};
    for (size_t j = 0; j < n; j++) {
      double gap[3], square = 1;
      for (size_t a = 0; a < 3; a++) {
        gap[a] = bodies[4 * j + a] - bodies[4 * i + a];
        square += gap[a] * gap[a];
      }
      const double scale = bodies[4 * j + 3] / (square * sqrt(square));
      for (size_t a = 0; a < 3; a++) total[a] += scale * gap[a];
    }
    for (size_t a = 0; a < 3; a++) pull[3 * i + a] = (float)total[a];
  }
  problem->arrays[1].tolerance = rounding;
  problem->flops = 20.0 * (double)(n * n);
}

static void make_softmax(bench_problem *problem, size_t rows) {
  const size_t cols = (size_t)problem->sizes[1];
  const float *in = bench_problem_add(problem, PNT_F32, rows * cols, 2);
  float *out = bench_problem_add(problem, PNT_F32, rows * cols, 0);
#pragma omp parallel for
  for (size_t r = 0; r < rows; r++) {
    double total = 0;
    for (size_t c = 0; c < cols; c++) total += exp((double)in[r * cols + c]);
    for (size_t c = 0; c < cols; c++) out[r * cols + c] = (float)(exp((double)in[r * cols + c]) / total);
  }
  problem->arrays[1].tolerance = rounding;
}

static int compare_keys(const void *a, const void *b) {
  unsigned left = *(const unsigned *)a, right = *(const unsigned *)b;
  return (left > right) - (left < right);
}

static void make_bitonic(bench_problem *problem, size_t n) {
  const unsigned *in = bench_problem_add(problem, PNT_U32, n, 30);
  unsigned *out = memcpy(bench_problem_add(problem, PNT_U32, n, 0), in, n * sizeof *in);
  for (size_t first = 0; first < n; first += BENCH_BLOCK)
    qsort(out + first, n - first < BENCH_BLOCK ? n - first : BENCH_BLOCK, sizeof *out, compare_keys);
}

static void make_kmeans(bench_problem *problem, size_t n) {
  const float *centres = bench_problem_add(problem, PNT_F32, (size_t)BENCH_CENTRES * BENCH_DIMENSIONS, 8);
  const float *points = bench_problem_add(problem, PNT_F32, n * BENCH_DIMENSIONS, 8);
  int *labels = bench_problem_add(problem, PNT_I32, n, 0);
#pragma omp parallel for
  for (size_t p = 0; p < n; p++) {
    float distances[BENCH_CENTRES] = {0};
    for (size_t d = 0; d < BENCH_DIMENSIONS; d++)
      for (size_t c = 0; c < BENCH_CENTRES; c++) {
        const float gap = points[d * n + p] - centres[c * BENCH_DIMENSIONS + d];
        distances[c] += gap * gap;
      }
    for (int c = 1; c < BENCH_CENTRES; c++)
      if (distances[c] < distances[labels[p]]) labels[p] = c;
  }
  problem->flops = 3.0 * BENCH_CENTRES * BENCH_DIMENSIONS * (double)n;
}

static void make_life(bench_problem *problem, size_t n) {
  const unsigned char *in = bench_problem_add(problem, PNT_U8, n * n, 1);
  unsigned char *out = bench_problem_add(problem, PNT_U8, n * n, 0);
#pragma omp parallel for
  for (size_t y = 0; y < n; y++) {
    const unsigned char *up = in + (y + n - 1) % n * n, *row = in + y * n, *down = in + (y + 1) % n * n;
    for (size_t x = 0; x < n; x++) {
      const size_t left = x ? x - 1 : n - 1, right = x + 1 < n ? x + 1 : 0;
      const int around = up[left] + up[x] + up[right] + row[left] + row[right] + down[left] + down[x] + down[right];
      out[y * n + x] = around == 3 || (around == 2 && row[x]);
    }
  }
}

static int least(int a, int b) { return a < b ? a : b; }

static void make_pathfinder(bench_problem *problem, size_t cols) {
  const size_t rows = (size_t)problem->sizes[1];
  const int *costs = bench_problem_add(problem, PNT_I32, rows * cols, 10);
  int *out = bench_problem_add(problem, PNT_I32, cols, 0);
  for (size_t row = 0; row < rows; row++) {
    int left = out[0];
    for (size_t x = 0; x < cols; x++) {
      const int here = out[x];
      out[x] = least(least(left, here), x + 1 < cols ? out[x + 1] : here) + costs[row * cols + x];
      left = here;
    }
  }
}

static void make_spmv(bench_problem *problem, size_t n) {
  const size_t entries = n * (size_t)problem->sizes[1];
  const double *values = bench_problem_add(problem, PNT_F64, entries, 16);
  const unsigned *offsets = bench_problem_add(problem, PNT_U32, entries, __builtin_ctz(BENCH_REACH));
  const double *x = bench_problem_add(problem, PNT_F64, n, 16);
  double *y = bench_problem_add(problem, PNT_F64, n, 0);
  for (size_t i = 0; i < entries; i++)
    if (i % n + offsets[i] < n) y[i % n] += values[i] * x[i % n + offsets[i]];
  problem->flops = 4.0 * (double)entries;
}

/* A difference is the sum over the left half of a span less that over the right, divided by the span. */
static void make_haar(bench_problem *problem, size_t runs) {
  enum { RUN = 2 * BENCH_BLOCK };
  const float *in = bench_problem_add(problem, PNT_F32, runs * RUN, 10);
  float *out = bench_problem_add(problem, PNT_F32, runs * RUN, 0);
#pragma omp parallel for
  for (size_t base = 0; base < runs * RUN; base += RUN) {
    float before[RUN + 1] = {0};
    for (size_t i = 0; i < RUN; i++) before[i + 1] = before[i] + in[base + i];
    out[base] = before[RUN] / RUN;
    for (size_t span = RUN; span > 1; span /= 2)
      for (size_t i = 0; i < RUN / span; i++)
        out[base + RUN / span + i] =
            (2 * before[i * span + span / 2] - before[i * span] - before[(i + 1) * span]) / (float)span;
  }
}

static size_t clamped(size_t plus_one, size_t n) { return plus_one == 0 ? 0 : plus_one > n ? n - 1 : plus_one - 1; }

/* The median is the largest value that at most four lie below. */
static void make_median(bench_problem *problem, size_t n) {
  const int *in = bench_problem_add(problem, PNT_I32, n * n, 12);
  int *out = bench_problem_add(problem, PNT_I32, n * n, 0);
#pragma omp parallel for
  for (size_t at = 0; at < n * n; at++) {
    int values[9];
    for (size_t i = 0; i < 9; i++) values[i] = in[clamped(at / n + i / 3, n) * n + clamped(at % n + i % 3, n)];
    for (size_t i = 0; i < 9; i++) {
      int below = 0;
      for (size_t j = 0; j < 9; j++) below += values[j] < values[i];
      if (below <= 4 && values[i] > out[at]) out[at] = values[i];
    }
  }
}

/* The first eighth of the teams have nearly all of the work. */
static void make_uneven(bench_problem *problem, size_t teams) {
  enum { HEAVY = 1000 };
  int *steps = bench_problem_add(problem, PNT_I32, teams, 0);
  unsigned *out = bench_problem_add(problem, PNT_U32, teams * BENCH_BLOCK, 0);
  for (size_t b = 0; b < teams; b++) {
    steps[b] = b <= teams / 8 ? HEAVY : 1;
    unsigned factor = 1, offset = 0;
    for (int k = 0; k < steps[b]; k++) {
      factor *= 1664525U;
      offset = offset * 1664525U + 1013904223U;
    }
    for (size_t i = b * BENCH_BLOCK; i < (b + 1) * BENCH_BLOCK; i++) out[i] = (unsigned)i * factor + offset;
  }
}

static const struct other {
  const char *name, *series;
  void (*make)(bench_problem *problem, size_t size);
  int tile, sizes[BENCH_MAX_SIZES], small_sizes[BENCH_MAX_SIZES];
} others[BENCH_OTHER_COUNT] = {
    [BENCH_STENCIL] = {"stencil", "tuned", make_stencil, BENCH_SMALL_TILE, {160}, {37}},
    [BENCH_NBODY] = {"nbody", "others", make_nbody, BENCH_SMALL_BLOCK, {4096}, {301}},
    [BENCH_SOFTMAX] = {"softmax", "tuned", make_softmax, BENCH_SMALL_BLOCK, {4096, 1024}, {9, 301}},
    [BENCH_BITONIC] = {"bitonic", "tuned", make_bitonic, BENCH_BLOCK, {1 << 19}, {5001}},
    [BENCH_KMEANS] = {"kmeans", "others", make_kmeans, BENCH_BLOCK, {500000, BENCH_CENTRES}, {5001, BENCH_CENTRES}},
    [BENCH_LIFE] = {"life", "tuned", make_life, BENCH_TILE, {4096}, {101}},
    [BENCH_PATHFINDER] = {"pathfinder", "others", make_pathfinder, BENCH_BLOCK, {400000, 20}, {1001, 20}},
    [BENCH_SPMV] = {"spmv", "others", make_spmv, BENCH_SMALL_BLOCK, {200000, 12}, {1001, 5}},
    [BENCH_HAAR] = {"haar", "tuned", make_haar, BENCH_BLOCK, {8192}, {7}},
    [BENCH_MEDIAN] = {"median", "others", make_median, BENCH_TILE, {1500}, {101}},
    [BENCH_UNEVEN] = {"uneven", "uneven", make_uneven, BENCH_BLOCK, {2048}, {37}},
};

const char *bench_other_name(bench_other other) { return others[other].name; }
const char *bench_other_series(bench_other other) { return others[other].series; }

bench_problem bench_other_create(bench_other other, bool small) {
  const int *sizes = small ? others[other].small_sizes : others[other].sizes;
  bench_problem problem = {.sizes = {sizes[0], sizes[1]}, .tile = others[other].tile, .size_count = sizes[1] ? 2 : 1};
  others[other].make(&problem, (size_t)sizes[0]);
  return problem;
}
