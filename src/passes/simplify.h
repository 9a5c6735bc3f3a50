/* Clean-up that any pass may ask for, on any form but the source form. */
#ifndef PNT_PASSES_SIMPLIFY_H
#define PNT_PASSES_SIMPLIFY_H

#include "ir/ir.h"

/* Propagates constants and copies of fixed variables, decides conditions from the ranges of loop and nest indices, and
 * removes dead branches, empty serial loops, needless blocks and unread IR_LOCAL variables. An IR_NEST always stays,
 * and so does a block that holds a team_alloc or thread_alloc. Leaves the facts of pnt_mark_uses up to date. */
void pnt_simplify(pnt_ctx *ctx, ir_block *block);

#endif
