// The workloads written by hand in OpenCL, with TILE a constant. With GUARDED zero the bounds guards are gone, and the
// sizes must divide by the tile. The benchmark builds one kernel at a time.
#define GUARD(condition) (!GUARDED || (condition))
#define KERNEL(x, y) __kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

#ifdef BUILD_transpose
KERNEL(TILE, TILE) transpose(int rows, int cols, __global const float *restrict in, __global float *restrict out) {
  __local float t[TILE][TILE + 1];
  const int r0 = get_group_id(1) * TILE, c0 = get_group_id(0) * TILE, x = get_local_id(0), y = get_local_id(1);
  if (GUARD(r0 + y < rows && c0 + x < cols)) t[y][x] = in[(r0 + y) * cols + c0 + x];
  BARRIER;
  if (GUARD(c0 + y < cols && r0 + x < rows)) out[(c0 + y) * rows + r0 + x] = t[x][y];
}
#endif

#ifdef BUILD_sum
KERNEL(TILE, 1) sum(int n, __global const float *restrict in, __global float *restrict partial) {
  __local float s[TILE];
  const int t = get_local_id(0), i = get_global_id(0);
  s[t] = GUARD(i < n) ? in[i] : 0.0f;
  for (int stride = TILE / 2; stride > 0; stride /= 2) {
    BARRIER;
    if (t < stride) s[t] += s[t + stride];
  }
  if (t == 0) partial[get_group_id(0)] = s[0];
}
#endif

#ifdef BUILD_convolve
#define RADIUS 2
#define WIDTH (2 * RADIUS + 1)
#define SPAN (TILE + 2 * RADIUS)
KERNEL(TILE, TILE)
convolve(int rows, int cols, __global const float *restrict weights, __global const float *restrict in,
         __global float *restrict out) {
  __local float t[SPAN][SPAN];
  const int r0 = get_group_id(1) * TILE, c0 = get_group_id(0) * TILE, x = get_local_id(0), y = get_local_id(1);
  // The halo of a tile at the image's edge always needs its guard.
  const bool interior = !GUARDED && r0 > 0 && r0 + TILE < rows && c0 > 0 && c0 + TILE < cols;
  for (int j = y; j < SPAN; j += TILE)
    for (int i = x; i < SPAN; i += TILE) {
      const int r = r0 + j - RADIUS, c = c0 + i - RADIUS;
      t[j][i] = interior || (r >= 0 && r < rows && c >= 0 && c < cols) ? in[r * cols + c] : 0.0f;
    }
  BARRIER;
  if (GUARD(r0 + y < rows && c0 + x < cols)) {
    float total = 0.0f;
#pragma unroll
    for (int j = 0; j < WIDTH; ++j)
#pragma unroll
      for (int i = 0; i < WIDTH; ++i) total += weights[j * WIDTH + i] * t[y + j][x + i];
    out[(r0 + y) * cols + c0 + x] = total;
  }
}
#endif

#ifdef BUILD_sgemm
KERNEL(TILE, TILE)
sgemm(int n, __global const float *restrict a, __global const float *restrict b, __global float *restrict c) {
  __local float ta[TILE][TILE], tb[TILE][TILE];
  const int r0 = get_group_id(1) * TILE, c0 = get_group_id(0) * TILE, x = get_local_id(0), y = get_local_id(1);
  float total = 0.0f;
  for (int k0 = 0; k0 < n; k0 += TILE) {
    ta[y][x] = GUARD(r0 + y < n && k0 + x < n) ? a[(r0 + y) * n + k0 + x] : 0.0f;
    tb[y][x] = GUARD(k0 + y < n && c0 + x < n) ? b[(k0 + y) * n + c0 + x] : 0.0f;
    BARRIER;
#pragma unroll
    for (int k = 0; k < TILE; ++k) total += ta[y][k] * tb[k][x];
    BARRIER;
  }
  if (GUARD(r0 + y < n && c0 + x < n)) c[(r0 + y) * n + c0 + x] = total;
}
#endif

#ifdef BUILD_histogram
#define BINS 256
#define ITEMS 64
KERNEL(TILE, 1) histogram(int n, __global const uchar *restrict in, __global uint *restrict bins) {
  __local uint counts[BINS];
  const int t = get_local_id(0), first = get_group_id(0) * TILE * ITEMS;
  for (int bin = t; bin < BINS; bin += TILE) counts[bin] = 0;
  BARRIER;
  for (int k = 0; k < ITEMS; ++k) {
    const int i = first + k * TILE + t;
    if (GUARD(i < n)) atomic_inc(&counts[in[i]]);
  }
  BARRIER;
  for (int bin = t; bin < BINS; bin += TILE) atomic_add(&bins[bin], counts[bin]);
}
#endif

#ifdef BUILD_scan
KERNEL(TILE, 1) scan(int n, __global const int *restrict in, __global int *restrict out) {
  __local int s[2][TILE];
  const int t = get_local_id(0), i = get_global_id(0);
  int from = 0, value = GUARD(i < n) ? in[i] : 0;
  for (int d = 1; d < TILE; d *= 2) {
    s[from][t] = value;
    BARRIER;
    if (t >= d) value += s[from][t - d];
    from = 1 - from;
  }
  if (GUARD(i < n)) out[i] = value;
}
#endif

#ifdef BUILD_spectral
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define NQ TILE
#define POINTS (NQ * NQ * NQ)
KERNEL(NQ, NQ)
spectral(int elements, __global const double *restrict D, __global const double *restrict G,
         __global const double *restrict u, __global double *restrict w) {
  __local double d[NQ][NQ], slice[NQ][NQ], gr[NQ][NQ], gs[NQ][NQ];
  const int e = get_group_id(0), i = get_local_id(0), j = get_local_id(1);
  double column[NQ], result[NQ];
  d[j][i] = D[j * NQ + i];
  for (int k = 0; k < NQ; ++k) {
    column[k] = u[e * POINTS + (k * NQ + j) * NQ + i];
    result[k] = 0.0;
  }
  for (int k = 0; k < NQ; ++k) {
    slice[j][i] = column[k];
    BARRIER;
    double ur = 0.0, us = 0.0, ut = 0.0;
#pragma unroll
    for (int m = 0; m < NQ; ++m) {
      ur += d[i][m] * slice[j][m];
      us += d[j][m] * slice[m][i];
      ut += d[k][m] * column[m];
    }
    __global const double *g = G + 6 * e * POINTS + (k * NQ + j) * NQ + i;
    const double rr = g[0], rs = g[POINTS], rt = g[2 * POINTS];
    const double ss = g[3 * POINTS], st = g[4 * POINTS], tt = g[5 * POINTS];
    gr[j][i] = rr * ur + rs * us + rt * ut;
    gs[j][i] = rs * ur + ss * us + st * ut;
    const double gt = rt * ur + st * us + tt * ut;
    BARRIER;
    double total = 0.0;
#pragma unroll
    for (int m = 0; m < NQ; ++m) {
      total += d[m][i] * gr[j][m] + d[m][j] * gs[m][i];
      result[m] += d[k][m] * gt;
    }
    result[k] += total;
  }
  for (int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result[k];
}
#endif
