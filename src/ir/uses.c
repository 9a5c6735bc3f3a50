/* The facts about variables. One walk runs twice: first to forget, then to record. */
#include "ir/walk.h"

enum { FORGET = 1, READ = 2, ASSIGN = 4, ADDRESS = 8 };

static void note(ir_var *var, int use) {
  if (!var || var->storage == IR_CONSTANT) return;
  if (use & FORGET) {
    var->reads = 0;
    var->is_assigned = var->is_addressed = false;
    return;
  }
  var->reads += (use & READ) != 0;
  var->is_assigned |= (use & ASSIGN) != 0;
  var->is_addressed |= (use & ADDRESS) != 0;
}

static void mark_expr(const ir_expr *expr, int use);

static void mark_extents(const ir_type *type, int forget) {
  for (; type; type = type->base)
    if (type->extent) mark_expr(type->extent, forget | READ);
}

static int use_of_first_operand(const ir_expr *expr, int use) {
  switch (expr->kind) {
  case IR_MEMBER: return use;
  case IR_INDEX: return expr->args[0]->type->kind == IR_POINTER ? READ : use;
  case IR_ADDRESS: return READ | ADDRESS;
  case IR_STORE:
  case IR_POST: return expr->op == IR_NO_OP ? ASSIGN : READ | ASSIGN;
  default: return READ;
  }
}

static void mark_expr(const ir_expr *expr, int use) {
  int forget = use & FORGET;
  if (expr->kind == IR_VAR) note(expr->var, use);
  else mark_extents(expr->type, forget);
  for (int i = 0; i < expr->count; ++i)
    mark_expr(expr->args[i], forget | (i == 0 ? use_of_first_operand(expr, use) : READ));
}

static void mark_declared(ir_var *var, ir_expr *value, int forget) {
  if (var->storage == IR_CONSTANT) return;
  note(var, forget);
  var->init = value;
  mark_extents(var->type, forget);
}

static void mark_block(const ir_block *block, int forget) {
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    if (stmt->var) mark_declared(stmt->var, stmt->kind == IR_DECLARE ? stmt->value : NULL, forget);
    for (int axis = 0; stmt->kind == IR_NEST && axis < stmt->nest.depth; ++axis)
      mark_declared(stmt->nest.index[axis], NULL, forget);

    ir_expr **slots[IR_MAX_SLOTS];
    int count = pnt_stmt_slots(stmt, slots), target_use = stmt->kind == IR_ACCUMULATE ? READ | ASSIGN : ASSIGN;
    for (int slot = 0; slot < count; ++slot)
      mark_expr(*slots[slot], forget | (slots[slot] == &stmt->target ? target_use : READ));

    for (int r = 0; stmt->marks && r < stmt->marks->reductions.count; ++r) {
      const ir_reduction *reduction = &stmt->marks->reductions.items[r];
      mark_expr(reduction->target, forget | READ | ASSIGN);
      note(reduction->left, forget | READ | ASSIGN);
      note(reduction->right, forget | READ | ASSIGN);
      mark_block(&reduction->combine, forget);
    }
    mark_block(&stmt->body, forget);
    mark_block(&stmt->other, forget);
  }
}

void pnt_mark_uses(const ir_block *block) {
  mark_block(block, FORGET);
  mark_block(block, 0);
}
