/* The order of the steps from the source form to the pure form, and the last tidying. */
#include "passes/normalize/normalizer.h"

enum { MAX_SINK = 16 }; /* statements that a declaration may be moved past */

/* `T x; ...; x = v;` becomes `...; T x = v;`, which leaves x fixed if that was its only assignment. */
static bool join_declaration(pnt_ctx *ctx, const ir_stmt *assign, ir_block *out) {
  ir_var *var = assign->kind == IR_ASSIGN && assign->target->kind == IR_VAR ? assign->target->var : NULL;
  if (!var || var->storage != IR_LOCAL || var->init || pnt_expr_mentions(assign->value, var)) return false;
  for (int at = out->count - 1; at >= 0 && at >= out->count - MAX_SINK; --at) {
    const ir_stmt *stmt = out->items[at];
    if (stmt->kind != IR_DECLARE && stmt->kind != IR_ASSIGN) break;
    if (stmt->var != var) continue;
    ir_block between = pnt_block_slice(out, at + 1, out->count);
    if (pnt_block_count_mentions(&between, var) > 0) break;
    for (; at + 1 < out->count; ++at) out->items[at] = out->items[at + 1];
    out->items[at] = pnt_stmt_declare(ctx, var, assign->value);
    out->items[at]->loc = assign->loc;
    return true;
  }
  return false;
}

static bool declares(const ir_block *block) {
  for (int i = 0; i < block->count; ++i)
    if (block->items[i]->kind == IR_DECLARE) return true;
  return pnt_block_allocates(block);
}

static void tidy(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  (void)data;
  while (stmt->body.count == 1 && stmt->body.items[0]->kind == IR_BLOCK) stmt->body = stmt->body.items[0]->body;
  while (stmt->other.count == 1 && stmt->other.items[0]->kind == IR_BLOCK) stmt->other = stmt->other.items[0]->body;
  ir_block parts = stmt->kind == IR_BLOCK && !declares(&stmt->body) ? stmt->body : (ir_block){&stmt, 1, 0};
  for (int i = 0; i < parts.count; ++i)
    if (!join_declaration(ctx, parts.items[i], out)) pnt_push(ctx, out, parts.items[i]);
}

ir_function *pnt_normalize(pnt_ctx *ctx, const ir_function *kernel) {
  pnt_normalizer n = {.ctx = ctx, .keeps_volatile = kernel->is_global};
  ir_function *pure = pnt_purify_function(&n, kernel);
  pnt_stop_on_errors(ctx);
  pnt_structure_jumps(ctx, &pure->body);
  pnt_block_expand(ctx, &pure->body, tidy, NULL);
  pnt_find_counted_loops(ctx, &pure->body);
  return pure;
}
