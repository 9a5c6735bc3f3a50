/* From the source form to the pure form. */
#ifndef PNT_PASSES_NORMALIZE_H
#define PNT_PASSES_NORMALIZE_H

#include "ir/ir.h"

/* A label with more jumps keeps them, since each that goes may make the tree one level deeper. */
enum { PNT_MAX_GOTOS = 128 };

/* A copy of the kernel in the pure form, with every helper inlined. Parallel loops are still IR_FORs, but no jump
 * leaves the body of one: `continue` has become a condition or a goto to a label at the body's end. The facts of
 * pnt_mark_uses are up to date. Does not return if it finds errors. */
ir_function *pnt_normalize(pnt_ctx *ctx, const ir_function *kernel);

/* Turns forward jumps out of statements into conditions, with a flag where one is needed and without copying code:
 * `if (c) goto end; rest; end:` is `if (!c) rest`. No goto may leave a parallel loop or nest. */
void pnt_structure_jumps(pnt_ctx *ctx, ir_block *block);

/* Turns each IR_LOOP that counts over fixed bounds into a serial IR_FOR. */
void pnt_find_counted_loops(pnt_ctx *ctx, ir_block *block);

#endif
