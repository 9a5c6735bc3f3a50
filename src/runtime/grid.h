/* The grid and block of a CUDA or HIP kernel, which its summary takes as further parameters. */
#ifndef PNT_RUNTIME_GRID_H
#define PNT_RUNTIME_GRID_H

#include "runtime/call.h"

static inline bool pnt_kernel_takes_grid(const pnt_kernel *kernel) { return kernel->summary->grid[0] != NULL; }

/* Checks those of the options, which may be NULL, and puts them among the call's parameters. A query may leave the
 * grid out, and then plans one block of many. */
pnt_status pnt_call_set_grid(pnt_call *call, const pnt_launch_options *options, bool is_query);

#endif
