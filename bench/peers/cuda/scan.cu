extern "C" __global__ void __launch_bounds__(PART)
scan(int n, const int *__restrict__ in, int *__restrict__ out) {
  __shared__ int s[2][TILE];
  const int first = blockIdx.x * TILE;
  int from = 0, value[WORK];
  EACH(w) {
    const int i = first + w * PART + threadIdx.x;
    value[w] = i < n ? in[i] : 0;
  }
  UNROLLED(int d = 1; d < TILE; d *= 2) {
    EACH(w) s[from][w * PART + threadIdx.x] = value[w];
    __syncthreads();
    EACH(w) {
      const int t = w * PART + threadIdx.x;
      if (t >= d) value[w] += s[from][t - d];
    }
    from = 1 - from;
  }
  EACH(w) {
    const int i = first + w * PART + threadIdx.x;
    if (i < n) out[i] = value[w];
  }
}
