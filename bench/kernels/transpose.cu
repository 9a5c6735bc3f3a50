// transpose.okl as it is written in CUDA: with a constant tile, and with one in dynamic shared memory.
template <int TILE>
__global__ void constant_tile(int rows, int cols, const float *__restrict__ in, float *__restrict__ out) {
  __shared__ float t[TILE][TILE + 1];
  int col = blockIdx.x * TILE + threadIdx.x, row = blockIdx.y * TILE + threadIdx.y;
  if (row < rows && col < cols) t[threadIdx.y][threadIdx.x] = in[row * cols + col];
  __syncthreads();
  col = blockIdx.y * TILE + threadIdx.x;
  row = blockIdx.x * TILE + threadIdx.y;
  if (row < cols && col < rows) out[row * rows + col] = t[threadIdx.x][threadIdx.y];
}

__global__ void dynamic_tile(unsigned rows, unsigned cols, const float *__restrict__ in, float *__restrict__ out) {
  extern __shared__ float t[];
  const unsigned tile = blockDim.x, x = threadIdx.x, y = threadIdx.y;
  const unsigned r0 = blockIdx.y * tile, c0 = blockIdx.x * tile;
  if (r0 + y < rows && c0 + x < cols) t[y * (tile + 1) + x] = in[(r0 + y) * cols + c0 + x];
  __syncthreads();
  if (c0 + y < cols && r0 + x < rows) out[(c0 + y) * rows + r0 + x] = t[x * (tile + 1) + y];
}
