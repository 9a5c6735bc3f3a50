// Shuffles, votes and __syncwarp.

__device__ float warp_sum(float value) {
  for (int distance = warpSize / 2; distance > 0; distance /= 2) value += __shfl_down_sync(~0u, value, distance);
  return value;
}

// The usual reduction: each warp, then the first warp alone.
// case: --kernel=sum --grid=2 --block=96 n=500 in=random:n out=zeros:2
// case: --kernel=sum --grid=1 --block=1024 n=1500 in=random:n out=zeros:1 --large
__global__ void sum(int n, const float *in, float *out) {
  __shared__ float warps[32];
  float total = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) total += in[i];
  total = warp_sum(total);
  if (threadIdx.x % warpSize == 0) warps[threadIdx.x / warpSize] = total;
  __syncthreads();
  if (threadIdx.x < warpSize) {
    total = warp_sum(threadIdx.x < blockDim.x / warpSize ? warps[threadIdx.x] : 0);
    if (threadIdx.x == 0) out[blockIdx.x] = total;
  }
}

// Every kind of shuffle, in groups narrower than a warp, in a block of two axes whose last warp is partial.
// case: --kernel=shuffles --grid=1 --block=8,5 in=random:40 out=zeros:40*4
__global__ void shuffles(const int *in, double *out) {
  const int t = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned mask = t < 32 ? ~0u : 0xffu;
  out[4 * t] = __shfl_sync(mask, in[t] * 0.25, in[t] & 15, 8);
  out[4 * t + 1] = __shfl_up_sync(mask, in[t], 3, 4);
  out[4 * t + 2] = __shfl_down_sync(mask, (long long)in[t] << 33, 5, 8);
  out[4 * t + 3] = __shfl_xor_sync(mask, (float)in[t], 6);
}

// Each warp compacts its own row, and so goes round a different number of times.
// case: --kernel=compact --grid=1 --block=32,2 lengths=list:70,20 in=random:192:-2:2 out=zeros:192
__global__ void compact(const int *lengths, const int *in, int *out) {
  const int lane = threadIdx.x, row = threadIdx.y * 96;
  int kept = 0;
  for (int first = 0; first < lengths[threadIdx.y]; first += 32) {
    const int value = first + lane < lengths[threadIdx.y] ? in[row + first + lane] : 0;
    if (__all_sync(~0u, value == 0)) continue;
    const unsigned votes = __ballot_sync(~0u, value > 0);
    if (value > 0) out[row + kept + __popc(votes & ((1u << lane) - 1))] = value;
    kept += __popc(votes) + __any_sync(~0u, value > 9);
  }
}

// case: --kernel=staged --grid=1 --block=64 in=random:64 out=zeros:64
__global__ void staged(const int *in, int *out) {
  __shared__ int stage[64];
  const int t = threadIdx.x;
  stage[t] = in[t];
  __syncwarp();
  int other = stage[t ^ 31];
  if (t % 32 < 16) {
    __syncwarp(0xffffu);
    other += __shfl_xor_sync(0xffffu, other, 1);
  }
  out[t] = other;
}
