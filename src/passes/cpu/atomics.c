/* One worker runs a whole team, so an atomic on the team's own memory is a plain read and write. */
#include "passes/cpu/cpu.h"

#include "passes/access.h"
#include "passes/pointers.h"
#include "passes/reshape.h"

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

static void convert(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  if (pnt_stmt_is_atomic(stmt) && is_teams_own(data, stmt->value->args[0])) pnt_append_plainly(ctx, stmt, out);
  else pnt_push(ctx, out, stmt);
}

static bool find_atomic(ir_stmt *stmt, void *found) {
  *(bool *)found |= pnt_stmt_is_atomic(stmt);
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
