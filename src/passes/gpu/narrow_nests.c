/* A nest whose whole body is under `if (t < n)` or `if (t == 0)` has only those threads. Saying so in its count saves
 * passes, and shows that a nest of one thread is the leader's, which may save a barrier. */
#include "passes/gpu/gpu.h"

#include "ir/build.h"
#include "ir/walk.h"
#include "passes/access.h"

/* Whether a bound can be computed in front of the nest: it is the same for all threads, and cannot fault. */
static bool is_team_value(const ir_stmt *nest, const ir_expr *expr) {
  if (expr->kind == IR_INT) return true;
  if (expr->kind == IR_VAR) {
    for (int axis = 0; axis < nest->nest.depth; ++axis)
      if (expr->var == nest->nest.index[axis]) return false;
    for (int i = 0; i < nest->body.count; ++i)
      if (expr->var == nest->body.items[i]->var) return false;
    for (int i = 0; i < nest->marks->reductions.count; ++i)
      if (expr->var == nest->marks->reductions.items[i].target->var) return false;
    return true;
  }
  return false;
}

/* Gives what is left of the condition. */
static ir_expr *narrow(pnt_ctx *ctx, ir_stmt *nest, ir_expr *condition) {
  if (condition->kind != IR_BINARY) return condition;
  ir_expr *left = condition->args[0], *right = condition->args[1];
  if (condition->op == IR_LOGICAL_AND) {
    left = narrow(ctx, nest, left);
    return pnt_expr_binary(ctx, IR_LOGICAL_AND, left, narrow(ctx, nest, right));
  }
  ir_expr *bound = condition->op == IR_LT && is_team_value(nest, right) ? right : NULL;
  if (condition->op == IR_EQ && pnt_expr_is_int(right, 0)) bound = pnt_expr_constant(ctx, right->type, 1);
  for (int axis = 0; bound && left->kind == IR_VAR && axis < nest->nest.depth; ++axis) {
    ir_expr **count = &nest->nest.count[axis];
    /* A constant count is worth more than a smaller one that is not. */
    if (left->var != nest->nest.index[axis] || ((*count)->kind == IR_INT && bound->kind != IR_INT)) continue;
    *count = pnt_expr_min(ctx, *count, bound);
    return pnt_expr_bool(ctx, true);
  }
  return condition;
}

static bool joins_warp(const ir_stmt *stmt) {
  return pnt_stmt_effect(stmt) && (stmt->value->builtin == IR_SHUFFLE || stmt->value->builtin == IR_WARP_BALLOT);
}

/* A shuffle in front of the guard needs all of its warp, and nothing of the warps that skip the guard. */
static bool narrow_nest(ir_stmt *stmt, void *data) {
  if (!pnt_stmt_is_nest(stmt, IR_INNER)) return true;
  const pnt_lowering *lowering = data;
  const ir_block *body = &stmt->body;
  int first = 0, grain = 1;
  for (; first < body->count && body->items[first]->kind == IR_DECLARE; ++first) {
    if (joins_warp(body->items[first])) grain = lowering->region->warp;
    else if (pnt_stmt_effect(body->items[first])) return false;
  }
  ir_stmt *guard = first == body->count - 1 ? body->items[first] : NULL;
  if (!guard || guard->kind != IR_IF || guard->other.count > 0) return false;
  ir_nest whole = stmt->nest;
  ir_expr *rest = narrow(lowering->ctx, stmt, guard->value), *count = stmt->nest.count[0];
  if (grain == 1 || (count->kind == IR_INT && count->integer % grain == 0)) guard->value = rest;
  else stmt->nest = whole;
  return false;
}

void pnt_gpu_narrow_nests(pnt_lowering *lowering) { pnt_block_visit(&lowering->module->body, narrow_nest, lowering); }
