/* Writes the subscripts in thread loops as sums of longs, the constant last. In 32 bits the C compiler does not see
 * that `t[(y + 1) * 32 + k]` lies a fixed distance from `t[y * 32 + k]`, and spends a register on each. */
#include "passes/cpu/analysis.h"

static ir_expr *as_sum(pnt_ctx *ctx, ir_expr *expr, void *data) {
  if (expr->kind != IR_INDEX || expr->args[0]->type->kind != IR_POINTER || expr->args[1]->type->kind != IR_I32)
    return expr;
  ir_expr *index = pnt_scope_resolve(data, expr->args[1]);
  if (index->kind != IR_BINARY || pnt_expr_may_trap(index)) return expr;
  ir_affine sum = pnt_affine_of(ctx, index, false);
  return pnt_expr_index(ctx, expr->args[0], pnt_affine_expr(ctx, &sum, pnt_type_scalar(IR_I64)));
}

static bool rewrite_nest(ir_stmt *stmt, void *ctx) {
  if (!pnt_is_thread_loop(stmt)) return true;
  cpu_scope scope = pnt_scope_of(ctx, stmt);
  if (!stmt->marks->is_rare) pnt_block_rewrite_exprs(ctx, &stmt->body, as_sum, &scope);
  return false;
}

void pnt_cpu_sum_addresses(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_visit(&lowering->module->body, rewrite_nest, lowering->ctx);
}
