/* The workloads as one writes them for a CPU with no thought of teams: plain loops, OpenMP on the outer one. They give
 * the same results, some by another algorithm. */
#include "c_peers.h"

enum { NQ = BENCH_NQ };

static int smaller(int a, int b) { return a < b ? a : b; }

static void transpose(const int *sizes, void *const *arrays) {
  const int rows = sizes[0], cols = sizes[1];
  const float *in = arrays[0];
  float *out = arrays[1];
#pragma omp parallel for
  for (int c = 0; c < cols; ++c)
    for (int r = 0; r < rows; ++r) out[c * rows + r] = in[r * cols + c];
}

static void sum(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
  const float *in = arrays[0];
  float *partial = arrays[1];
#pragma omp parallel for
  for (int first = 0; first < n; first += BENCH_BLOCK) {
    const int end = smaller(first + BENCH_BLOCK, n);
    float total = 0.0F;
#pragma omp simd reduction(+ : total)
    for (int i = first; i < end; ++i) total += in[i];
    partial[first / BENCH_BLOCK] = total;
  }
}

static inline float convolve_point(int rows, int cols, int r, int c, bool at_edge, const float *restrict weights,
                                   const float *restrict in) {
  float total = 0.0F;
  for (int j = 0; j < BENCH_WIDTH; ++j)
    for (int i = 0; i < BENCH_WIDTH; ++i) {
      const int y = r + j - BENCH_RADIUS, x = c + i - BENCH_RADIUS;
      if (!at_edge || (y >= 0 && y < rows && x >= 0 && x < cols))
        total += weights[j * BENCH_WIDTH + i] * in[y * cols + x];
    }
  return total;
}

static void convolve_row(int rows, int cols, int r, const float *restrict weights, const float *restrict in,
                         float *restrict out) {
  const int edge = r < BENCH_RADIUS || r >= rows - BENCH_RADIUS ? cols : BENCH_RADIUS;
  int c = 0;
  for (; c < edge; ++c) out[r * cols + c] = convolve_point(rows, cols, r, c, true, weights, in);
  for (; c < cols - edge; ++c) out[r * cols + c] = convolve_point(rows, cols, r, c, false, weights, in);
  for (; c < cols; ++c) out[r * cols + c] = convolve_point(rows, cols, r, c, true, weights, in);
}

static void convolve(const int *sizes, void *const *arrays) {
#pragma omp parallel for
  for (int r = 0; r < sizes[0]; ++r) convolve_row(sizes[0], sizes[1], r, arrays[0], arrays[1], arrays[2]);
}

static void sgemm_row(int n, int r, const float *restrict a, const float *restrict b, float *restrict c) {
  for (int x = 0; x < n; ++x) c[r * n + x] = 0.0F;
  for (int k = 0; k < n; ++k)
    for (int x = 0; x < n; ++x) c[r * n + x] += a[r * n + k] * b[k * n + x];
}

static void sgemm(const int *sizes, void *const *arrays) {
#pragma omp parallel for
  for (int r = 0; r < sizes[0]; ++r) sgemm_row(sizes[0], r, arrays[0], arrays[1], arrays[2]);
}

static void histogram(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
  const unsigned char *in = arrays[0];
  unsigned *bins = arrays[1];
#pragma omp parallel for reduction(+ : bins[:BENCH_BINS])
  for (int i = 0; i < n; ++i) bins[in[i]] += 1;
}

static void scan(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
  const int *in = arrays[0];
  int *out = arrays[1];
#pragma omp parallel for
  for (int first = 0; first < n; first += BENCH_BLOCK) {
    const int end = smaller(first + BENCH_BLOCK, n);
    int total = 0;
    for (int i = first; i < end; ++i) out[i] = total += in[i];
  }
}

typedef double cube[NQ][NQ][NQ];

static void spectral_element(const double (*restrict d)[NQ], const cube *restrict g, const double (*restrict u)[NQ][NQ],
                             double (*restrict w)[NQ][NQ]) {
  cube gr, gs, gt;
  for (int k = 0; k < NQ; ++k)
    for (int j = 0; j < NQ; ++j)
#pragma omp simd
      for (int i = 0; i < NQ; ++i) {
        double ur = 0.0, us = 0.0, ut = 0.0;
        for (int m = 0; m < NQ; ++m) {
          ur += d[i][m] * u[k][j][m];
          us += d[j][m] * u[k][m][i];
          ut += d[k][m] * u[m][j][i];
        }
        gr[k][j][i] = g[0][k][j][i] * ur + g[1][k][j][i] * us + g[2][k][j][i] * ut;
        gs[k][j][i] = g[1][k][j][i] * ur + g[3][k][j][i] * us + g[4][k][j][i] * ut;
        gt[k][j][i] = g[2][k][j][i] * ur + g[4][k][j][i] * us + g[5][k][j][i] * ut;
      }
  for (int k = 0; k < NQ; ++k)
    for (int j = 0; j < NQ; ++j)
#pragma omp simd
      for (int i = 0; i < NQ; ++i) {
        double total = 0.0;
        for (int m = 0; m < NQ; ++m) total += d[m][i] * gr[k][j][m] + d[m][j] * gs[k][m][i] + d[m][k] * gt[m][j][i];
        w[k][j][i] = total;
      }
}

static void spectral(const int *sizes, void *const *arrays) {
  const cube *g = arrays[1], *u = arrays[2];
  cube *w = arrays[3];
#pragma omp parallel for
  for (int e = 0; e < sizes[0]; ++e) spectral_element(arrays[0], g + (size_t)6 * e, u[e], w[e]);
}

bench_c_fn *const PEERS[] = {
    [BENCH_TRANSPOSE] = transpose, [BENCH_SUM] = sum,   [BENCH_CONVOLVE] = convolve, [BENCH_SGEMM] = sgemm,
    [BENCH_HISTOGRAM] = histogram, [BENCH_SCAN] = scan, [BENCH_SPECTRAL] = spectral};
