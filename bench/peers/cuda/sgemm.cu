extern "C" __global__ void __launch_bounds__(TILE * PART)
sgemm(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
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
