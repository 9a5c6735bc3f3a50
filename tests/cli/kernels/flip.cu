// Reverses each run of elements, however many threads share the work.
__global__ void flip(int n, int run, const int *in, int *out) {
  extern __shared__ int held[];
  const int first = blockIdx.x * run;
  for (int i = threadIdx.x; i < run; i += THREADS) held[i] = first + i < n ? in[first + i] : -1;
  __syncthreads();
  for (int i = threadIdx.x; i < run && first + i < n; i += THREADS) out[first + i] = held[run - 1 - i];
}

__global__ void votes(const int *in, int *out) {
  out[threadIdx.x] = __shfl_xor_sync(~0u, in[threadIdx.x], 1) + __ballot_sync(~0u, in[threadIdx.x] > 0);
}

__global__ void again(int *out) {
top:
  __syncthreads();
  if (++out[threadIdx.x] < 3) goto top;
}
