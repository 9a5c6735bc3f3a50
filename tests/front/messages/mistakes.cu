// Mistakes in what a kernel uses are located. Those in what none uses are not looked for.
#include "absent.h"
// mistakes.cu:2:10: note: 'absent.h' was not found

__device__ int unused() { return nonsense(); }
__global__ void fine(int *x) { *x = 1; }
__global__ void needs_header(real_type *x) {}
//                           ^ error: unknown type 'real_type'
__global__ void misspelt(int *x) { *x = threadidx.x; }
//                                      ^ error: did you mean 'threadIdx'?
__global__ void sized(int n) { __shared__ float a[n]; }
//                                                ^ error: for dynamic bytes, use 'extern __shared__'
__global__ void initialised() { __shared__ int a = 0; }
//                                             ^ error: cannot have an initializer
__global__ int returns() { return 1; }
//             ^ error: must return void
__global__ void refers(int &x) {}
//                          ^ error: by reference
int size = 4;
//  ^ error: cannot reach the host's variables
__global__ void reaches(int *x) { *x = size; }
int on_host() { return 1; }
__global__ void calls_host(int *x) { *x = on_host(); }
//                                        ^ error: is a host function
__device__ int elsewhere();
__global__ void links(int *x) { *x = elsewhere(); }
//                                   ^ error: not defined in this file
__device__ int pick(int) { return 1; }
__device__ int pick(float) { return 2; }
__global__ void ambiguous(int *x) { *x = pick(1.0); }
//                                       ^ error: more than one 'pick' fits the arguments (double)
__global__ void unmatched(int *x) { *x = pick(x); }
//                                       ^ error: no 'pick' takes the arguments (int *)
template <class T> __device__ T twice(T x) { return x % 2; }
//                                                    ^ error: use fmod
__global__ void instantiates(float *x) { *x = twice(*x); }
//                                            ^ note: 'twice<float>' is called here
template <int N> __device__ void even() { static_assert(N % 2 == 0, "odd"); }
//                                        ^ error: static assertion failed: odd
__global__ void asserts() { even<3>(); }
__global__ void variable(int n) { even<n>(); }
//                                     ^ error: must be a type or an integer constant
// A fault inside an intrinsic is at its call.
__global__ void narrow(short *x) { atomicAdd_block(x, 1); }
//                                 ^ error: does not work on 'short'
__global__ void shuffles(float2 *x) { *x = __shfl_sync(~0u, *x, 0); }
//                                         ^ error: what is shuffled must be a number
