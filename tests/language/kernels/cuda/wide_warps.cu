// Warps of 64, with HIP's spellings.
// build: --warp=64

// case: --kernel=scan --grid=1 --block=128 in=random:128 out=zeros:128 votes=zeros:2
__global__ void scan(const int *in, int *out, unsigned long long *votes) {
  const int lane = threadIdx.x % warpSize;
  int total = in[threadIdx.x];
  const unsigned long long positive = __ballot(total > 0);
  for (int distance = 1; distance < warpSize; distance *= 2) {
    const int below = __shfl_up(total, distance);
    if (lane >= distance) total += below;
  }
  out[threadIdx.x] = total;
  if (lane == 63) votes[threadIdx.x / warpSize] = positive;
}
