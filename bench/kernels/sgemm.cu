// sgemm.okl as it is written in CUDA: with constant tiles, and with tiles in dynamic shared memory.
template <int TILE>
__global__ void constant_tile(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
  __shared__ float ta[TILE][TILE], tb[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float total = 0.0f;
  for (int k0 = 0; k0 < n; k0 += TILE) {
    ta[y][x] = row < n && k0 + x < n ? a[row * n + k0 + x] : 0.0f;
    tb[y][x] = k0 + y < n && col < n ? b[(k0 + y) * n + col] : 0.0f;
    __syncthreads();
    for (int k = 0; k < TILE; ++k) total += ta[y][k] * tb[k][x];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = total;
}

__global__ void dynamic_tile(unsigned n, const float *__restrict__ a, const float *__restrict__ b,
                             float *__restrict__ c) {
  extern __shared__ float tiles[];
  const unsigned tile = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  const unsigned row = blockIdx.y * tile + y, col = blockIdx.x * tile + x;
  float *ta = tiles, *tb = tiles + tile * tile, total = 0.0f;
  for (unsigned k0 = 0; k0 < n; k0 += tile) {
    ta[y * tile + x] = row < n && k0 + x < n ? a[row * n + k0 + x] : 0.0f;
    tb[y * tile + x] = k0 + y < n && col < n ? b[(k0 + y) * n + col] : 0.0f;
    __syncthreads();
    for (unsigned k = 0; k < tile; ++k) total += ta[y * tile + k] * tb[k * tile + x];
    __syncthreads();
  }
  if (row < n && col < n) c[row * n + col] = total;
}
