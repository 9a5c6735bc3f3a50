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
