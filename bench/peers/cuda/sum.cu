extern "C" __global__ void __launch_bounds__(PART)
sum(int n, const float *__restrict__ in, float *__restrict__ partial) {
  __shared__ float s[PART];
  const int t = threadIdx.x;
  float mine = 0.0f;
  EACH(w) {
    const int i = blockIdx.x * TILE + w * PART + t;
    if (i < n) mine += in[i];
  }
  s[t] = mine;
  UNROLLED(int stride = PART / 2; stride > 0; stride /= 2) {
    __syncthreads();
    if (t < stride) s[t] += s[t + stride];
  }
  if (t == 0) partial[blockIdx.x] = s[0];
}
