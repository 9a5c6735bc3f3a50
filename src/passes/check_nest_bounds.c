/* Exclusives have room for @max_inner_dims threads and no more. The planner checks the counts that it knows; a nest
 * whose count is found at run time checks itself, and reports instead of running. */
#include "passes/lowering.h"

#include "abi/call.h"
#include "ir/build.h"
#include "ir/walk.h"
#include "passes/access.h"

static void check_nest(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  pnt_lowering *lowering = data;
  const ir_region *region = lowering->region;
  ir_expr *oversized = pnt_expr_bool(ctx, false);
  for (int axis = 0; pnt_stmt_is_nest(stmt, IR_INNER) && axis < stmt->nest.depth; ++axis) {
    if (!region->max_inner_dims[axis] || region->nests.items[stmt->nest.number].count[axis]) continue;
    ir_expr *bound =
        pnt_expr_cast(ctx, pnt_type_scalar(IR_I64), pnt_lowering_value(lowering, region->max_inner_dims[axis]));
    oversized =
        pnt_expr_binary(ctx, IR_LOGICAL_OR, oversized, pnt_expr_binary(ctx, IR_GT, stmt->nest.count[axis], bound));
  }
  if (pnt_expr_is_int(oversized, 0)) {
    pnt_push(ctx, out, stmt);
    return;
  }
  ir_stmt *report =
      pnt_report_failure(lowering, offsetof(pnt_failure, oversized_nest), pnt_expr_int(ctx, stmt->nest.number + 1));
  ir_stmt *check = pnt_stmt_if(ctx, oversized, pnt_block_of(ctx, report));
  check->other = pnt_block_of(ctx, stmt);
  pnt_push(ctx, out, check);
}

void pnt_check_nest_bounds(pnt_lowering *lowering) {
  if (lowering->region->may_fail) pnt_block_expand(lowering->ctx, &lowering->module->body, check_nest, lowering);
}
