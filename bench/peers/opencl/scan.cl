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
