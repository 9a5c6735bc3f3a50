/* From the source form to the pure form. */
#ifndef PNT_PASSES_NORMALIZE_H
#define PNT_PASSES_NORMALIZE_H

#include "ir/ir.h"

/* A copy of the kernel in the pure form, with every helper inlined. Parallel loops are still IR_FORs, but no jump
 * leaves the body of one: `continue` has become a condition or a goto to a label at the body's end. */
ir_function *pnt_normalize(pnt_ctx *ctx, const ir_function *kernel);

/* Turns forward jumps into conditions where that copies no code: `if (c) goto end; rest; end:` is `if (!c) rest`. */
void pnt_structure_jumps(pnt_ctx *ctx, ir_block *block);

/* Turns each IR_LOOP that counts over fixed bounds into a serial IR_FOR. */
void pnt_find_counted_loops(pnt_ctx *ctx, ir_block *block);

#endif
