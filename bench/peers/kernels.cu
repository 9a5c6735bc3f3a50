// The workloads written by hand in CUDA. TILE is the tile's edge or the block's length, and each hardware thread does
// the work of WORK threads of the Pantile kernel. The benchmark builds one kernel at a time, with both as constants.
#define PART (TILE / WORK)
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define UNROLLED _Pragma("unroll") for
#define EACH(w) UNROLLED(int w = 0; w < WORK; ++w)

#ifdef BUILD_transpose
KERNEL(TILE * PART) transpose(int rows, int cols, const float *__restrict__ in, float *__restrict__ out) {
  __shared__ float t[TILE][TILE + 1];
  const int r0 = blockIdx.y * TILE, c0 = blockIdx.x * TILE, x = threadIdx.x;
  EACH(w) {
    const int y = threadIdx.y + w * PART;
    if (r0 + y < rows && c0 + x < cols) t[y][x] = in[(r0 + y) * cols + c0 + x];
  }
  __syncthreads();
  EACH(w) {
    const int y = threadIdx.y + w * PART;
    if (c0 + y < cols && r0 + x < rows) out[(c0 + y) * rows + r0 + x] = t[x][y];
  }
}
#endif

#ifdef BUILD_sum
KERNEL(PART) sum(int n, const float *__restrict__ in, float *__restrict__ partial) {
  __shared__ float s[PART];
  const int t = threadIdx.x;
  float mine = 0.0f;
  EACH(w) {
    const int i = blockIdx.x * TILE + w * PART + t;
    if (i < n) mine += in[i];
  }
  s[t] = mine;
  UNROLLED(int stride = PART / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (t < stride) s[t] += s[t + stride];
  }
  if (t == 0) partial[blockIdx.x] = s[0];
}
#endif

#ifdef BUILD_convolve
KERNEL(TILE * PART)
convolve(int rows, int cols, const float *__restrict__ weights, const float *__restrict__ in, float *__restrict__ out) {
  enum { RADIUS = 2, WIDTH = 2 * RADIUS + 1, SPAN = TILE + 2 * RADIUS };
  __shared__ float t[SPAN][SPAN];
  const int r0 = blockIdx.y * TILE, c0 = blockIdx.x * TILE, x = threadIdx.x;
  UNROLLED(int j0 = 0; j0 < SPAN; j0 += PART) {
    UNROLLED(int i0 = 0; i0 < SPAN; i0 += TILE) {
      const int j = j0 + threadIdx.y, i = i0 + x, r = r0 + j - RADIUS, c = c0 + i - RADIUS;
      if (j < SPAN && i < SPAN) t[j][i] = r >= 0 && r < rows && c >= 0 && c < cols ? in[r * cols + c] : 0.0f;
    }
  }
  __syncthreads();
  float total[WORK] = {};
  UNROLLED(int j = 0; j < WIDTH; ++j) {
    UNROLLED(int i = 0; i < WIDTH; ++i) {
      EACH(w) total[w] += weights[j * WIDTH + i] * t[threadIdx.y * WORK + w + j][x + i];
    }
  }
  EACH(w) {
    const int r = r0 + threadIdx.y * WORK + w;
    if (r < rows && c0 + x < cols) out[r * cols + c0 + x] = total[w];
  }
}
#endif

#ifdef BUILD_sgemm
KERNEL(TILE * PART) sgemm(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
  __shared__ float ta[TILE][TILE], tb[TILE][TILE];
  const int r0 = blockIdx.y * TILE, c0 = blockIdx.x * TILE, x = threadIdx.x;
  float total[WORK] = {};
  for (int k0 = 0; k0 < n; k0 += TILE) {
    EACH(w) {
      const int y = threadIdx.y + w * PART;
      ta[y][x] = r0 + y < n && k0 + x < n ? a[(r0 + y) * n + k0 + x] : 0.0f;
      tb[y][x] = k0 + y < n && c0 + x < n ? b[(k0 + y) * n + c0 + x] : 0.0f;
    }
    __syncthreads();
    UNROLLED(int k = 0; k < TILE; ++k) {
      EACH(w) total[w] += ta[threadIdx.y + w * PART][k] * tb[k][x];
    }
    __syncthreads();
  }
  EACH(w) {
    const int r = r0 + threadIdx.y + w * PART;
    if (r < n && c0 + x < n) c[r * n + c0 + x] = total[w];
  }
}
#endif

#ifdef BUILD_histogram
KERNEL(PART) histogram(int n, const unsigned char *__restrict__ in, unsigned int *__restrict__ bins) {
  enum { BINS = 256, ITEMS = 64 };
  __shared__ unsigned int counts[BINS];
  const int t = threadIdx.x, first = blockIdx.x * TILE * ITEMS;
  for (int bin = t; bin < BINS; bin += PART) counts[bin] = 0;
  __syncthreads();
#pragma unroll 16
  for (int k = 0; k < ITEMS * WORK; ++k) {
    const int i = first + k * PART + t;
    if (i < n) atomicAdd(&counts[in[i]], 1u);
  }
  __syncthreads();
  for (int bin = t; bin < BINS; bin += PART) atomicAdd(&bins[bin], counts[bin]);
}
#endif

#ifdef BUILD_scan
KERNEL(PART) scan(int n, const int *__restrict__ in, int *__restrict__ out) {
  __shared__ int s[2][TILE];
  const int first = blockIdx.x * TILE;
  int from = 0, value[WORK];
  EACH(w) {
    const int i = first + w * PART + threadIdx.x;
    value[w] = i < n ? in[i] : 0;
  }
  UNROLLED(int d = 1; d < TILE; d *= 2) {
    EACH(w) s[from][w * PART + threadIdx.x] = value[w];
    __syncthreads();
    EACH(w) {
      const int t = w * PART + threadIdx.x;
      if (t >= d) value[w] += s[from][t - d];
    }
    from = 1 - from;
  }
  EACH(w) {
    const int i = first + w * PART + threadIdx.x;
    if (i < n) out[i] = value[w];
  }
}
#endif

#ifdef BUILD_spectral
KERNEL(TILE * TILE)
spectral(int elements, const double *__restrict__ D, const double *__restrict__ G, const double *__restrict__ u,
         double *__restrict__ w) {
  enum { NQ = TILE, POINTS = NQ * NQ * NQ };
  __shared__ double d[NQ][NQ], slice[NQ][NQ], gr[NQ][NQ], gs[NQ][NQ];
  const int e = blockIdx.x, i = threadIdx.x, j = threadIdx.y;
  double column[NQ], result[NQ] = {};
  d[j][i] = D[j * NQ + i];
  UNROLLED(int k = 0; k < NQ; ++k) column[k] = u[e * POINTS + (k * NQ + j) * NQ + i];
  UNROLLED(int k = 0; k < NQ; ++k) {
    const double *g = G + 6 * e * POINTS + (k * NQ + j) * NQ + i;
    const double rr = g[0], rs = g[POINTS], rt = g[2 * POINTS];
    const double ss = g[3 * POINTS], st = g[4 * POINTS], tt = g[5 * POINTS];
    slice[j][i] = column[k];
    __syncthreads();
    double ur = 0.0, us = 0.0, ut = 0.0;
    UNROLLED(int m = 0; m < NQ; ++m) {
      ur += d[i][m] * slice[j][m];
      us += d[j][m] * slice[m][i];
      ut += d[k][m] * column[m];
    }
    gr[j][i] = rr * ur + rs * us + rt * ut;
    gs[j][i] = rs * ur + ss * us + st * ut;
    const double gt = rt * ur + st * us + tt * ut;
    __syncthreads();
    double total = 0.0;
    UNROLLED(int m = 0; m < NQ; ++m) {
      total += d[m][i] * gr[j][m] + d[m][j] * gs[m][i];
      result[m] += d[k][m] * gt;
    }
    result[k] += total;
  }
  UNROLLED(int k = 0; k < NQ; ++k) w[e * POINTS + (k * NQ + j) * NQ + i] = result[k];
}
#endif

#ifdef BUILD_empty
KERNEL(TILE) empty(int teams, int write, float *out) {
  if (write) out[blockIdx.x * TILE + threadIdx.x] = 1.0f;
}
#endif
