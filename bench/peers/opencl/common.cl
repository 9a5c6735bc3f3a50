// The workloads written by hand in OpenCL, with TILE a constant. With GUARDED zero the bounds guards are gone, and the
// sizes must divide by the tile. This file is read before each kernel.
#define GUARD(condition) (!GUARDED || (condition))
#define KERNEL(x, y) __kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
