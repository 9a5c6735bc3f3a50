KERNEL(TILE, 1) sum(int n, __global const float *restrict in, __global float *restrict partial) {
  __local float s[TILE];
  const int t = get_local_id(0), i = get_global_id(0);
  s[t] = GUARD(i < n) ? in[i] : 0.0f;
  for (int stride = TILE / 2; stride > 0; stride /= 2) {
    BARRIER;
    if (t < stride) s[t] += s[t + stride];
  }
  if (t == 0) partial[get_group_id(0)] = s[0];
}
