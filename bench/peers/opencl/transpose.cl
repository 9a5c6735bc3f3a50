KERNEL(TILE, TILE) transpose(int rows, int cols, __global const float *restrict in, __global float *restrict out) {
  __local float t[TILE][TILE + 1];
  const int r0 = get_group_id(1) * TILE, c0 = get_group_id(0) * TILE, x = get_local_id(0), y = get_local_id(1);
  if (GUARD(r0 + y < rows && c0 + x < cols)) t[y][x] = in[(r0 + y) * cols + c0 + x];
  BARRIER;
  if (GUARD(c0 + y < cols && r0 + x < rows)) out[(c0 + y) * rows + r0 + x] = t[x][y];
}
