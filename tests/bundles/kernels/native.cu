#include "forced.h"

__global__ void twice(int *x) { AT(x, blockIdx.x * blockDim.x + threadIdx.x) *= 2; }
