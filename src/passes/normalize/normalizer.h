/* What the parts of pnt_normalize share.
 *
 * One walk takes a private copy of a function to the pure form. Each step appends the statements that it needs to a
 * block, `out`, and an expression leaves a pure value that is right once those statements have run. */
#ifndef PNT_PASSES_NORMALIZE_NORMALIZER_H
#define PNT_PASSES_NORMALIZE_NORMALIZER_H

#include "ir/build.h"
#include "passes/normalize.h"
#include "passes/normalize/query.h"

/* Where a `break`, `continue` or `return` goes. The label is made at the first jump. */
typedef struct pnt_exit {
  const char *name;
  ir_label *label;
} pnt_exit;

/* What encloses the statement at hand, within its function. */
typedef struct pnt_enclosure {
  pnt_exit *on_break; /* NULL where it stays an IR_BREAK */
  pnt_exit *on_continue;
  struct pnt_reducing_loop *reducing;
} pnt_enclosure;

typedef struct pnt_reducing_loop {
  const ir_marks *marks;
  struct pnt_reducing_loop *outer;
} pnt_reducing_loop;

typedef struct pnt_normalizer {
  pnt_ctx *ctx;
  pnt_enclosure around;
  pnt_map helpers;     /* an ir_function to its pure form; see inline.c */
  int64_t inlined;     /* nodes copied so far */
  bool keeps_volatile; /* of parameters: it has a meaning in CUDA, and none in OKL */
  int depth;           /* of the walk, through calls too */
} pnt_normalizer;

/* ---- effects.c ---- */

ir_expr *pnt_purify_value(pnt_normalizer *n, ir_expr *expr, ir_block *out);
/* Likewise, but a built-in with effects may stay at the top: the result is to be stored in `var` at once. */
ir_expr *pnt_purify_value_for(pnt_normalizer *n, const ir_var *var, ir_expr *expr, ir_block *out);
/* For an expression whose value is not wanted. */
void pnt_purify_effects(pnt_normalizer *n, ir_expr *expr, ir_block *out);
/* Replaces each by its pure value, as if they were evaluated from left to right. */
void pnt_purify_operands(pnt_normalizer *n, ir_expr **operands, int count, ir_block *out);
/* Declares a variable without a value, to be assigned later. */
ir_expr *pnt_declare_result(pnt_ctx *ctx, const char *name, const ir_type *type, pnt_loc loc, ir_block *out);

/* ---- statements.c ---- */

/* A copy of the function with a pure body, in which a helper still has its IR_RETURNs. */
ir_function *pnt_purify_function(pnt_normalizer *n, const ir_function *function);
ir_block pnt_purify_block(pnt_normalizer *n, const ir_block *block);
ir_stmt *pnt_exit_jump(pnt_ctx *ctx, pnt_exit *exit, pnt_loc loc);
/* Appends the body and, if anything jumped to the exit, its label. */
void pnt_exit_place(pnt_ctx *ctx, const pnt_exit *exit, ir_block body, ir_block *out);

/* ---- switch.c, inline.c, reduce.c ---- */

void pnt_purify_switch(pnt_normalizer *n, ir_stmt *stmt, ir_block *out);

/* The arguments are pure. Gives the value, or NULL if the function has none. */
ir_expr *pnt_inline_call(pnt_normalizer *n, const ir_function *function, ir_expr **args, pnt_loc loc, ir_block *out);

/* If `store` is `target = function(target, v)` for a loop around it, appends its IR_ACCUMULATE. */
bool pnt_purify_accumulation(pnt_normalizer *n, const ir_expr *store, ir_block *out);
/* Completes the reductions by a user's function of a loop whose body is pure. */
void pnt_purify_reductions(pnt_normalizer *n, ir_stmt *loop);

#endif
