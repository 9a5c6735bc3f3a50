// A prefix sum of each row of a matrix, as it would be written for nvcc, which also builds this file. Pantile takes the
// kernel and skips the host code; block_scan.c launches it.
#include <cuda_runtime.h>
#include <iostream>
#include <vector>

namespace rows {

template <typename T> __device__ __forceinline__ T warp_scan(T value) {
  const unsigned lane = threadIdx.x % warpSize;
  for (unsigned distance = 1; distance < warpSize; distance *= 2) {
    const T below = __shfl_up_sync(0xffffffff, value, distance);
    if (lane >= distance) value += below;
  }
  return value;
}

// One block for each row, of whole warps. The dynamic shared memory holds a T for each warp.
template <typename T> __global__ void scan(int length, const T *__restrict__ in, T *__restrict__ out) {
  extern __shared__ __align__(8) unsigned char bytes[];
  auto totals = reinterpret_cast<T *>(bytes);
  const unsigned warp = threadIdx.x / warpSize, warps = blockDim.x / warpSize;
  in += blockIdx.x * length;
  out += blockIdx.x * length;

  T carried = 0;
  for (int first = 0; first < length; first += blockDim.x) {
    const int at = first + threadIdx.x;
    const T sum = warp_scan(at < length ? in[at] : T(0));
    if (threadIdx.x % warpSize == warpSize - 1) totals[warp] = sum;
    __syncthreads();
    for (unsigned other = 0; other < warps; ++other) {
      if (other == warp && at < length) out[at] = carried + sum;
      carried += totals[other];
    }
    __syncthreads();
  }
}

} // namespace rows

int main() {
  constexpr int count = 4, length = 1000, threads = 128;
  std::vector<int> values(count * length, 1);
  const size_t size = values.size() * sizeof(int);
  int *in, *out;
  if (cudaMalloc(&in, size) || cudaMalloc(&out, size)) return 1;
  cudaMemcpy(in, values.data(), size, cudaMemcpyHostToDevice);
  rows::scan<int><<<count, threads, threads / 32 * sizeof(int)>>>(length, in, out);
  cudaMemcpy(values.data(), out, size, cudaMemcpyDeviceToHost);
  std::cout << "the last sum is " << values.back() << '\n';
  return values.back() != length;
}
