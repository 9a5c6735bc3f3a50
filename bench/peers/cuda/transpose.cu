extern "C" __global__ void __launch_bounds__(TILE * PART)
transpose(int rows, int cols, const float *__restrict__ in, float *__restrict__ out) {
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
