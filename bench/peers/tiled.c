/* Each kernel's source read as C: the tile a constant, OpenMP on the outer loops, an exclusive an array with an element
 * for each thread. With GUARDED zero, bounds guards are gone and others are loop bounds. */
#include "c_peers.h"

#define GUARD(condition) (!GUARDED || (condition))

enum { TILE = BENCH_TILE, BLOCK = BENCH_BLOCK, NQ = BENCH_NQ, SPAN = TILE + 2 * BENCH_RADIUS };

static void transpose_tile(int rows, int cols, int r0, int c0, const float *restrict in, float *restrict out) {
  float t[TILE][TILE + 1];
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      if (GUARD(r0 + y < rows && c0 + x < cols)) t[y][x] = in[(r0 + y) * cols + c0 + x];
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      if (GUARD(c0 + y < cols && r0 + x < rows)) out[(c0 + y) * rows + r0 + x] = t[x][y];
}

static void transpose(const int *sizes, void *const *arrays) {
  const int rows = sizes[0], cols = sizes[1];
#pragma omp parallel for
  for (int r0 = 0; r0 < rows; r0 += TILE)
    for (int c0 = 0; c0 < cols; c0 += TILE) transpose_tile(rows, cols, r0, c0, arrays[0], arrays[1]);
}

static void sum_block(int n, int b, const float *restrict in, float *restrict partial) {
  float s[BLOCK];
  for (int t = 0; t < BLOCK; ++t) s[t] = GUARD(b * BLOCK + t < n) ? in[b * BLOCK + t] : 0.0F;
  for (int stride = BLOCK / 2; stride > 0; stride /= 2)
    for (int t = 0; t < (GUARDED ? BLOCK : stride); ++t)
      if (GUARD(t < stride)) s[t] += s[t + stride];
  for (int t = 0; t < (GUARDED ? BLOCK : 1); ++t)
    if (t == 0) partial[b] = s[0];
}

static void sum(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int b = 0; b < (n + BLOCK - 1) / BLOCK; ++b) sum_block(n, b, arrays[0], arrays[1]);
}

static void load_halo(int rows, int cols, int r0, int c0, const float *restrict in, float t[restrict SPAN][SPAN]) {
  if (!GUARDED && r0 > 0 && r0 + TILE < rows && c0 > 0 && c0 + TILE < cols) {
    for (int j = 0; j < SPAN; ++j)
      for (int i = 0; i < SPAN; ++i) t[j][i] = in[(r0 + j - BENCH_RADIUS) * cols + c0 + i - BENCH_RADIUS];
    return;
  }
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      for (int j = y; j < SPAN; j += TILE)
        for (int i = x; i < SPAN; i += TILE) {
          const int r = r0 + j - BENCH_RADIUS, c = c0 + i - BENCH_RADIUS;
          t[j][i] = r >= 0 && r < rows && c >= 0 && c < cols ? in[r * cols + c] : 0.0F;
        }
}

static void convolve_tile(int rows, int cols, int r0, int c0, const float *restrict weights, const float *restrict in,
                          float *restrict out) {
  float t[SPAN][SPAN];
  load_halo(rows, cols, r0, c0, in, t);
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      if (GUARD(r0 + y < rows && c0 + x < cols)) {
        float total = 0.0F;
        for (int j = 0; j < BENCH_WIDTH; ++j)
          for (int i = 0; i < BENCH_WIDTH; ++i) total += weights[j * BENCH_WIDTH + i] * t[y + j][x + i];
        out[(r0 + y) * cols + c0 + x] = total;
      }
}

static void convolve(const int *sizes, void *const *arrays) {
  const int rows = sizes[0], cols = sizes[1];
#pragma omp parallel for
  for (int r0 = 0; r0 < rows; r0 += TILE)
    for (int c0 = 0; c0 < cols; c0 += TILE) convolve_tile(rows, cols, r0, c0, arrays[0], arrays[1], arrays[2]);
}

static void sgemm_tile(int n, int r0, int c0, const float *restrict a, const float *restrict b, float *restrict c) {
  float ta[TILE][TILE], tb[TILE][TILE], total[TILE][TILE] = {{0}};
  for (int k0 = 0; k0 < n; k0 += TILE) {
    for (int y = 0; y < TILE; ++y)
      for (int x = 0; x < TILE; ++x) {
        ta[y][x] = GUARD(r0 + y < n && k0 + x < n) ? a[(r0 + y) * n + k0 + x] : 0.0F;
        tb[y][x] = GUARD(k0 + y < n && c0 + x < n) ? b[(k0 + y) * n + c0 + x] : 0.0F;
      }
    for (int y = 0; y < TILE; ++y)
      for (int x = 0; x < TILE; ++x)
        for (int k = 0; k < TILE; ++k) total[y][x] += ta[y][k] * tb[k][x];
  }
  for (int y = 0; y < TILE; ++y)
    for (int x = 0; x < TILE; ++x)
      if (GUARD(r0 + y < n && c0 + x < n)) c[(r0 + y) * n + c0 + x] = total[y][x];
}

static void sgemm(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int r0 = 0; r0 < n; r0 += TILE)
    for (int c0 = 0; c0 < n; c0 += TILE) sgemm_tile(n, r0, c0, arrays[0], arrays[1], arrays[2]);
}

/* One worker runs a team, so only the additions to the global bins need to be atomic. */
static void histogram_block(int n, int first, const unsigned char *restrict in, unsigned *restrict bins) {
  unsigned counts[BENCH_BINS] = {0};
  for (int t = 0; t < BLOCK; ++t)
    for (int k = 0; k < BENCH_ITEMS; ++k) {
      const int i = first + k * BLOCK + t;
      if (GUARD(i < n)) counts[in[i]] += 1;
    }
  for (int bin = 0; bin < BENCH_BINS; ++bin) {
#pragma omp atomic
    bins[bin] += counts[bin];
  }
}

static void histogram(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int first = 0; first < n; first += BLOCK * BENCH_ITEMS) histogram_block(n, first, arrays[0], arrays[1]);
}

static void scan_step(int d, const int *restrict from, int *restrict to) {
  if (GUARDED) {
    for (int t = 0; t < BLOCK; ++t) {
      int value = from[t];
      if (t >= d) value += from[t - d];
      to[t] = value;
    }
    return;
  }
  for (int t = 0; t < d; ++t) to[t] = from[t];
  for (int t = d; t < BLOCK; ++t) to[t] = from[t] + from[t - d];
}

static void scan_block(int n, int first, const int *restrict in, int *restrict out) {
  int s[2][BLOCK], from = 0;
  for (int t = 0; t < BLOCK; ++t) s[0][t] = GUARD(first + t < n) ? in[first + t] : 0;
  for (int d = 1; d < BLOCK; d *= 2) {
    scan_step(d, s[from], s[1 - from]);
    from = 1 - from;
  }
  for (int t = 0; t < BLOCK; ++t)
    if (GUARD(first + t < n)) out[first + t] = s[from][t];
}

static void scan(const int *sizes, void *const *arrays) {
  const int n = sizes[0];
#pragma omp parallel for
  for (int first = 0; first < n; first += BLOCK) scan_block(n, first, arrays[0], arrays[1]);
}

static void spectral_element(int e, const double *restrict D, const double *restrict G, const double *restrict u,
                             double *restrict w) {
  enum { POINTS = NQ * NQ * NQ };
  double d[NQ][NQ], slice[NQ][NQ], gr[NQ][NQ], gs[NQ][NQ], gt[NQ][NQ], column[NQ][NQ][NQ], result[NQ][NQ][NQ];
  for (int j = 0; j < NQ; ++j)
    for (int i = 0; i < NQ; ++i) {
      d[j][i] = D[j * NQ + i];
      for (int k = 0; k < NQ; ++k) {
        column[j][i][k] = u[e * POINTS + (k * NQ + j) * NQ + i];
        result[j][i][k] = 0.0;
      }
    }
  for (int k = 0; k < NQ; ++k) {
    for (int j = 0; j < NQ; ++j)
      for (int i = 0; i < NQ; ++i) slice[j][i] = column[j][i][k];
    for (int j = 0; j < NQ; ++j)
      for (int i = 0; i < NQ; ++i) {
        double ur = 0.0, us = 0.0, ut = 0.0;
        for (int m = 0; m < NQ; ++m) {
          ur += d[i][m] * slice[j][m];
          us += d[j][m] * slice[m][i];
          ut += d[k][m] * column[j][i][m];
        }
        const int g = 6 * e * POINTS + (k * NQ + j) * NQ + i;
        const double rr = G[g], rs = G[g + POINTS], rt = G[g + 2 * POINTS];
        const double ss = G[g + 3 * POINTS], st = G[g + 4 * POINTS], tt = G[g + 5 * POINTS];
        gr[j][i] = rr * ur + rs * us + rt * ut;
        gs[j][i] = rs * ur + ss * us + st * ut;
        gt[j][i] = rt * ur + st * us + tt * ut;
      }
    for (int j = 0; j < NQ; ++j)
      for (int i = 0; i < NQ; ++i) {
        double total = 0.0;
        for (int m = 0; m < NQ; ++m) {
          total += d[m][i] * gr[j][m] + d[m][j] * gs[m][i];
          result[j][i][m] += d[k][m] * gt[j][i];
        }
        result[j][i][k] += total;
      }
  }
  for (int j = 0; j < NQ; ++j)
    for (int i = 0; i < NQ; ++i)
      for (int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result[j][i][k];
}

static void spectral(const int *sizes, void *const *arrays) {
#pragma omp parallel for
  for (int e = 0; e < sizes[0]; ++e) spectral_element(e, arrays[0], arrays[1], arrays[2], arrays[3]);
}

bench_c_fn *const PEERS[] = {
    [BENCH_TRANSPOSE] = transpose, [BENCH_SUM] = sum,   [BENCH_CONVOLVE] = convolve, [BENCH_SGEMM] = sgemm,
    [BENCH_HISTOGRAM] = histogram, [BENCH_SCAN] = scan, [BENCH_SPECTRAL] = spectral};
