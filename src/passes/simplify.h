/* Clean-up that any pass may ask for, on any form but the source form. */
#ifndef PNT_PASSES_SIMPLIFY_H
#define PNT_PASSES_SIMPLIFY_H

#include "passes/facts.h"

/* Propagates constants and copies of fixed variables, decides conditions from the ranges of loop and nest indices, and
 * removes dead branches, empty serial loops, needless blocks and unread IR_LOCAL variables. A serial IR_FOR of at most
 * one trip becomes a condition. A parallel loop or nest stays unless it cannot be reached, and so do a variable with a
 * place in the frame and a block that holds a team_alloc or thread_alloc.
 *
 * The block is a whole tree: nothing outside it jumps in or changes its variables through a pointer. Leaves the facts
 * of pnt_mark_uses up to date. */
void pnt_simplify(pnt_ctx *ctx, ir_block *block);
/* The same, starting from what the caller knows: the range of IR_THREAD_ID, say. */
void pnt_simplify_given(pnt_facts *facts, ir_block *block);

/* One part of it: removes the IR_LOCAL variables that the block declares and never reads, with the assignments to them,
 * and the serial loops and conditions that this leaves empty. Gives whether it changed anything. */
bool pnt_remove_unread(pnt_ctx *ctx, ir_block *block);

/* Whether an expression must be evaluated even if its value is not wanted: it has effects or reads something volatile.
 */
bool pnt_expr_must_run(ir_expr *expr);

#endif
