#include "passes/partials.h"

#include "passes/access.h"

ir_types pnt_partial_types(pnt_ctx *ctx, const ir_stmt *stmt) {
  ir_types types = {0};
  if (pnt_stmt_effect(stmt) && stmt->value->builtin == IR_TEAM_SCAN)
    pnt_push(ctx, &types, pnt_type_unqualified(ctx, stmt->value->type));
  for (int i = 0; pnt_stmt_is_nest(stmt, IR_INNER) && i < stmt->marks->reductions.count; ++i) {
    const ir_reduction *reduction = &stmt->marks->reductions.items[i];
    pnt_push(ctx, &types, pnt_type_unqualified(ctx, reduction->target->type));
    if (reduction->op == IR_NO_OP) pnt_push(ctx, &types, pnt_type_scalar(IR_I32));
  }
  return types;
}

int pnt_partials_array(const ir_region *region, const ir_types *types, int index) {
  int taken = 0;
  for (int i = 0; i < index; ++i) taken += pnt_type_equal(types->items[i], types->items[index]);
  for (int i = 0; i < region->arrays.count; ++i) {
    const ir_array *array = &region->arrays.items[i];
    if (array->kind == IR_ARRAY_PARTIALS && pnt_type_equal(array->element, types->items[index]) && taken-- == 0)
      return i;
  }
  return -1;
}
