/* Comes before each test kernel, so that one text serves CUDA, HIP and OpenCL. OUT is the first parameter. */
#ifdef __OPENCL_VERSION__
#define BUFFER(name) __global char *name, long name##_offset
#define OUT BUFFER(buffer)
#define DYNAMIC , __local uint4 *aligned
#define START __global int *out = (__global int *)(buffer + buffer_offset)
#define SHARED __local
#define IN_SHARED __local
#define THREAD ((int)get_local_id(0))
#define BLOCK ((int)get_group_id(0))
#define BLOCK_SIZE ((int)get_local_size(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#else
#define BUFFER(name) char *name
#define OUT int *out
#define DYNAMIC
#define START
#define SHARED __shared__
#define IN_SHARED
#define THREAD ((int)threadIdx.x)
#define BLOCK ((int)blockIdx.x)
#define BLOCK_SIZE ((int)blockDim.x)
#define BARRIER __syncthreads()
#endif
