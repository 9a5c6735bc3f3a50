// with: in=iota:256 out=zeros:256

// run: -k missing_barrier --grid 2,2 --block 4,16
// says: thread (3, 8) of block (0, 0) writes s[35]
// says: thread (0, 7) of block (0, 0) reads it here, and no barrier orders the two
// says: Cure: add __syncthreads() between them.
__global__ void missing_barrier(const int *in, int *out) {
  __shared__ int s[64];
  const int t = threadIdx.x + 4 * threadIdx.y, i = 64 * (blockIdx.x + 2 * blockIdx.y) + t;
  s[t] = in[i]; // finds: race s[35] 4
  if (t == 28) out[i] = s[35];
}

// The barrier after the read is missing, and the loop and the shuffle between the two order nothing.
// run: -k through_a_loop --grid 1 --block 64
__global__ void through_a_loop(const int *in, int *out) {
  __shared__ int s[64];
  int sum = 0;
  for (int round = 0; round < 3; ++round) {
    s[threadIdx.x] = in[round]; // finds: race s[0] 128
    __syncthreads();
    sum += s[threadIdx.x ^ 1];
    for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
  }
  out[threadIdx.x] = sum;
}

// run: -k within_warps --grid 1 --block 64
// says: or __syncwarp() if they are always in one warp
__global__ void within_warps(const int *in, int *out) {
  __shared__ int s[64], halves[64];
  const int t = threadIdx.x;
  s[t] = in[t];
  __syncwarp();
  int sum = s[t ^ 31];
  sum += s[t ^ 32]; // finds: race s[32] 64
  halves[t] = t;
  __syncwarp(t & 16 ? 0xffff0000u : 0xffffu);
  sum += halves[t ^ 15];
  sum += halves[t ^ 16]; // finds: race halves[16] 64
  // Order passes from thread to thread.
  __syncwarp(0x10001u << t % 16);
  out[t] = sum + halves[t ^ 31];
}

// run: -k plain_update --grid 2 --block 8
// says: use atomicAdd
// says: blocks run in no set order
__global__ void plain_update(const int *in, int *out) {
  if (threadIdx.x == 0) out[0] += in[blockIdx.x]; // finds: race out[0] 2
}

// A thread that has returned counts as arrived.
// run: -k divergent --grid 2 --block 8
// says: thread 3 of block 0 does not reach this barrier
__global__ void divergent(const int *in, int *out) {
  const int t = threadIdx.x;
  if (t >= 6) return;
  if (in[0] == 0) __syncthreads();
  if (in[t] < 3) __syncthreads();                   // finds: divergent-barrier - 6
  for (int k = t; k < 10; k += 6) __syncthreads();  // finds: divergent-barrier - 4
  out[8 * blockIdx.x + t] = t;
}

// run: -k dynamic_bytes --grid 1 --block 8 --scratch 0:24
// says: too few dynamic bytes: give it at least 64 (--scratch 0:64)
__global__ void dynamic_bytes(const int *in, int *out) {
  extern __shared__ int first[];
  int *second = first + blockDim.x;
  first[threadIdx.x] = 1;  // finds: out-of-bounds first[6] 2
  second[threadIdx.x] = 2; // finds: out-of-bounds first[8] 8
}

// Only the lane that is asked needs a value to shuffle.
// run: -k unset --grid 1 --block 32
// says: which this block never wrote
__global__ void unset(const int *in, int *out) {
  __shared__ int s[32];
  short first;
  int kept;
  if (threadIdx.x == 0) first = kept = s[0] = in[1];
  first = __shfl_sync(~0u, first, 0);
  __syncthreads();
  first += kept;                             // finds: uninitialized kept 31
  out[threadIdx.x] = first + s[threadIdx.x]; // finds: uninitialized s[1] 31
}
