extern "C" __global__ void __launch_bounds__(TILE * PART)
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
