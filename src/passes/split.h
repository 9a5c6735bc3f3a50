/* From the code of one CUDA or HIP thread to teams and nests. */
#ifndef PNT_PASSES_SPLIT_H
#define PNT_PASSES_SPLIT_H

#include "passes/passes.h"

/* Rewrites a __global__ function in the pure form as one @outer nest over the grid, which holds an @inner nest over the
 * block for each stretch between barriers. The sizes of both become further parameters, which it notes in the summary.
 * Does not return if it finds errors. */
void pnt_split_at_barriers(pnt_ctx *ctx, ir_function *kernel, const pnt_pass_options *options, ir_summary *summary);

#endif
