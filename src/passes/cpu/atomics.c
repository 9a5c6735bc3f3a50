/* One worker runs a whole team, so an atomic on the team's own memory is a plain read and write. */
#include "passes/cpu/cpu.h"

#include "passes/access.h"
#include "passes/pointers.h"

typedef struct converter {
  const ir_module *module;
  ir_pointers *pointers;
} converter;

static bool is_teams_own(const converter *c, ir_expr *pointer) {
  ir_objects objects = pnt_pointer_class(c->pointers, pointer);
  for (int i = 0; i < objects.count; ++i) {
    const ir_object *object = objects.items[i];
    bool is_arena = object->var && (object->var == c->module->level[0] || object->var == c->module->level[1]);
    if (!is_arena && object->kind != IR_OBJECT_VARIABLE) return false;
  }
  return objects.count > 0;
}

static ir_expr *updated(pnt_ctx *ctx, const ir_expr *call, ir_expr *old) {
  static const ir_op ops[] = {[IR_ATOMIC_ADD] = IR_ADD,
                              [IR_ATOMIC_SUB] = IR_SUB,
                              [IR_ATOMIC_AND] = IR_AND,
                              [IR_ATOMIC_OR] = IR_OR,
                              [IR_ATOMIC_XOR] = IR_XOR};
  ir_expr *value = call->args[1];
  switch (call->builtin) {
  case IR_ATOMIC_MIN: return pnt_expr_min(ctx, old, value);
  case IR_ATOMIC_MAX: return pnt_expr_max(ctx, old, value);
  case IR_ATOMIC_EXCH: return value;
  case IR_ATOMIC_CAS: return pnt_expr_select(ctx, pnt_expr_binary(ctx, IR_EQ, old, value), call->args[2], old);
  default:
    /* An atomic sum wraps. */
    if (pnt_type_is_signed(old->type)) old = pnt_expr_cast(ctx, pnt_type_scalar(old->type->kind + 1), old);
    return pnt_expr_binary(ctx, ops[call->builtin], old, value);
  }
}

static void convert(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  const ir_builtin_info *effect = pnt_stmt_effect(stmt);
  const ir_expr *call = stmt->value;
  bool compares_bits = effect && call->builtin == IR_ATOMIC_CAS && pnt_type_is_float(call->type);
  if (effect && effect->signature == IR_SIG_ATOMIC && !compares_bits && is_teams_own(data, call->args[0])) {
    ir_expr *place = pnt_expr_deref(ctx, call->args[0]);
    stmt->value = stmt->kind == IR_EVAL ? place : pnt_block_let(ctx, out, "old", place);
    pnt_push(ctx, out, pnt_stmt_assign(ctx, place, updated(ctx, call, stmt->value)));
    if (stmt->kind == IR_EVAL) return;
  }
  pnt_push(ctx, out, stmt);
}

static bool find_atomic(ir_stmt *stmt, void *found) {
  *(bool *)found |= pnt_stmt_effect(stmt) && pnt_stmt_effect(stmt)->signature == IR_SIG_ATOMIC;
  return true;
}

static bool has_atomics(const ir_block *block) {
  bool found = false;
  pnt_block_visit(block, find_atomic, &found);
  return found;
}

static bool serialize(ir_stmt *stmt, void *data) {
  (void)data;
  if (stmt->marks && stmt->marks->simd && has_atomics(&stmt->body)) stmt->marks->simd = false;
  return true;
}

void pnt_cpu_plain_atomics(pnt_lowering *lowering) {
  ir_block *body = &lowering->module->body;
  if (!has_atomics(body)) return;
  pnt_block_visit(body, serialize, NULL);
  converter c = {lowering->module, pnt_find_pointers(lowering->ctx, body)};
  pnt_block_expand(lowering->ctx, body, convert, &c);
}
