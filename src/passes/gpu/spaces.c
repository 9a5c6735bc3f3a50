/* OpenCL 1.2 has no generic pointers: each pointer type must name the space that it points into. The summary and the
 * plan have put all that one pointer can reach into one space, so that is the space of any object in its class. */
#include "passes/gpu/gpu.h"

#include "ir/build.h"
#include "ir/walk.h"

typedef struct assigner {
  pnt_ctx *ctx;
  ir_pointers *pointers;
  pnt_loc region;
} assigner;

static ir_space space_of_object(const ir_object *object) {
  if (object->kind == IR_OBJECT_ARENA) return IR_SPACE_SHARED;
  if (object->kind != IR_OBJECT_VARIABLE) return IR_SPACE_GLOBAL;
  ir_storage storage = object->var->storage;
  return storage == IR_SHARED ? IR_SPACE_SHARED : storage == IR_CONSTANT ? IR_SPACE_CONSTANT : IR_SPACE_PRIVATE;
}

static ir_space space_of(const assigner *a, ir_objects class, pnt_loc loc) {
  ir_space space = class.count > 0 ? space_of_object(class.items[0]) : IR_SPACE_GLOBAL;
  for (int i = 1; i < class.count; ++i)
    if (space_of_object(class.items[i]) != space)
      pnt_ctx_escape(a->ctx,
                     pnt_fail_at(PNT_ERROR_UNAVAILABLE, loc.source ? loc : a->region,
                                 "a pointer here may point into level-0 scratch that cannot move, or into other "
                                 "memory, and OpenCL needs to know which; use level 1, or one pointer for each"));
  return space;
}

static const ir_type *typed(const assigner *a, ir_expr *pointer) {
  return pnt_type_in_space(a->ctx, pointer->type, space_of(a, pnt_pointer_class(a->pointers, pointer), pointer->loc));
}

/* Nodes are copied by hand, as the builders would fold away a cast that changes only the space. */
static ir_expr *assign_expr(const assigner *a, ir_expr *expr) {
  if (expr->count == 0 && expr->type->kind != IR_POINTER) return expr;
  ir_expr *copy = pnt_expr_at(a->ctx, expr, expr->loc);
  if (expr->type->kind == IR_POINTER && expr->kind != IR_STRING) copy->type = typed(a, expr);
  copy->args = pnt_new_array(a->ctx, ir_expr *, expr->count);
  for (int i = 0; i < expr->count; ++i) copy->args[i] = assign_expr(a, expr->args[i]);
  return copy;
}

static void assign_variable(const assigner *a, ir_var *var) {
  if (var->type->kind == IR_POINTER) var->type = typed(a, pnt_expr_at(a->ctx, pnt_expr_var(a->ctx, var), var->loc));
}

static bool assign_stmt(ir_stmt *stmt, void *data) {
  const assigner *a = data;
  if (stmt->var) assign_variable(a, stmt->var);
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; ++i) *slots[i] = assign_expr(a, *slots[i]);
  return true;
}

void pnt_gpu_assign_spaces(pnt_lowering *lowering) {
  if (lowering->target->dialect != PNT_DIALECT_OPENCL) return;
  ir_module *module = lowering->module;
  assigner a = {lowering->ctx, pnt_find_pointers(lowering->ctx, &module->body), lowering->region->loc};
  for (int i = 0; i < module->params.count; ++i) assign_variable(&a, module->params.items[i].var);
  pnt_block_visit(&module->body, assign_stmt, &a);
  module->stored_pointers = space_of(&a, pnt_stored_class(a.pointers), a.region);
}
