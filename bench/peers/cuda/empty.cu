extern "C" __global__ void __launch_bounds__(TILE)
empty(int teams, int write, float *out) {
  if (write) out[blockIdx.x * TILE + threadIdx.x] = 1.0f;
}
