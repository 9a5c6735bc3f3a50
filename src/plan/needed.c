/* Finds the parameters that planning depends on: those that reach a size, a count or a launch-level decision, directly
 * or through launch-level variables. Marks are kept by place in the frame, and spread until nothing changes. */
#include "ir/walk.h"
#include "plan/plan.h"

#include <stdlib.h>

typedef struct marker {
  bool *marked;
  bool changed;
} marker;

static void mark_var(marker *m, const ir_var *var) {
  if (var->frame < 0 || m->marked[var->frame]) return;
  m->marked[var->frame] = m->changed = true;
}

static bool mark_read(ir_expr *expr, void *data) {
  if (expr->kind == IR_VAR) mark_var(data, expr->var);
  return true;
}

static void mark(marker *m, ir_expr *expr) {
  if (expr) pnt_expr_visit(expr, mark_read, m);
}

/* A stand-in for a missing argument must not cause a fault. */
static bool mark_hazards(ir_expr *expr, void *data) {
  bool divides =
      expr->kind == IR_BINARY && (expr->op == IR_DIV || expr->op == IR_MOD || expr->op == IR_SHL || expr->op == IR_SHR);
  if (expr->kind == IR_INDEX ? expr->args[0]->type->kind == IR_ARRAY : divides && pnt_type_is_integer(expr->type))
    mark(data, expr->args[1]);
  if (expr->kind == IR_CAST && pnt_type_is_integer(expr->type) && pnt_type_is_float(expr->args[0]->type))
    mark(data, expr);
  return true;
}

static bool mark_stmt(ir_stmt *stmt, void *data) {
  marker *m = data;
  const ir_var *written = stmt->kind == IR_DECLARE ? stmt->var : NULL;
  if (stmt->kind == IR_ASSIGN && pnt_expr_root(stmt->target)->kind == IR_VAR)
    written = pnt_expr_root(stmt->target)->var;
  bool matters = !written || written->frame < 0 || m->marked[written->frame];
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; i++) pnt_expr_visit(*slots[i], matters ? mark_read : mark_hazards, m);
  return true;
}

static void mark_region(marker *m, const ir_region *region) {
  for (int axis = 0; axis < region->teams->nest.depth; axis++) mark(m, region->teams->nest.count[axis]);
  for (int i = 0; i < region->steps.count; i++) mark(m, region->steps.items[i]);
  for (int i = 0; i < 4; i++) mark(m, region->arenas[i / 2][i % 2].stated);
  for (int axis = 0; axis < 3; axis++) mark(m, region->max_inner_dims[axis]);
  mark(m, region->auto_extent);
  for (int i = 0; i < region->captures.count; i++)
    if (region->captures.items[i].shapes) mark_var(m, region->captures.items[i].var);
  for (int i = 0; i < region->arrays.count; i++)
    for (int d = 0; d < region->arrays.items[i].rank && region->arrays.items[i].extents; d++)
      mark(m, region->arrays.items[i].extents[d]);
  for (int i = 0; i < region->nests.count; i++) {
    for (int axis = 0; axis < region->nests.items[i].depth; axis++) {
      mark(m, region->nests.items[i].count[axis]);
      mark(m, region->nests.items[i].guess[axis]);
    }
  }
}

pnt_status pnt_plan_needed_params(const ir_summary *summary, bool *needed) {
  marker m = {.marked = calloc((size_t)summary->frame_bytes + 1, sizeof(bool))};
  if (!m.marked) return pnt_fail(PNT_ERROR_MEMORY, "out of host memory while planning a launch");
  for (int i = 0; i < summary->regions.count; i++) mark_region(&m, &summary->regions.items[i]);
  do {
    m.changed = false;
    pnt_block_visit(&summary->launch_level, mark_stmt, &m);
  } while (m.changed);
  for (int i = 0; i < summary->params.count; i++) {
    int64_t place = summary->params.items[i]->frame;
    needed[i] = place >= 0 && m.marked[place];
  }
  free(m.marked);
  return PNT_OK;
}
