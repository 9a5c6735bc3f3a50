extern "C" __global__ void __launch_bounds__(PART)
histogram(int n, const unsigned char *__restrict__ in, unsigned int *__restrict__ bins) {
  enum { BINS = 256, ITEMS = 64 };
  __shared__ unsigned int counts[BINS];
  const int t = threadIdx.x, first = blockIdx.x * TILE * ITEMS;
  for (int bin = t; bin < BINS; bin += PART) counts[bin] = 0;
  __syncthreads();
#pragma unroll 16
  for (int k = 0; k < ITEMS * WORK; ++k) {
    const int i = first + k * PART + t;
    if (i < n) atomicAdd(&counts[in[i]], 1u);
  }
  __syncthreads();
  for (int bin = t; bin < BINS; bin += PART) atomicAdd(&bins[bin], counts[bin]);
}
