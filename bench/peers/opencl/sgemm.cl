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
