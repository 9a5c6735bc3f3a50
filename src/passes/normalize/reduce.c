/* @reduce with the user's own function. A lowering combines values in its own order and in several places, so it gets
 * the function as a block, and each update of the target as an IR_ACCUMULATE of the new value alone. */
#include "passes/normalize/normalizer.h"

/* The value that an argument passes, by value or by reference. */
static ir_expr *passed(pnt_ctx *ctx, ir_expr *arg, const ir_var *target) {
  if (arg->type->kind != IR_POINTER || target->type->kind == IR_POINTER) return arg;
  return pnt_expr_deref(ctx, arg->kind == IR_CAST ? arg->args[0] : arg);
}

static bool names(const ir_expr *expr, const ir_var *var) { return expr->kind == IR_VAR && expr->var == var; }

static bool is_reduced_by(const pnt_reducing_loop *loop, const ir_var *var, const ir_function *function) {
  for (; loop; loop = loop->outer)
    for (int i = 0; i < loop->marks->reductions.count; ++i) {
      const ir_reduction *reduction = &loop->marks->reductions.items[i];
      if (names(reduction->target, var)) return reduction->function == function;
    }
  return false;
}

bool pnt_purify_accumulation(pnt_normalizer *n, const ir_expr *store, ir_block *out) {
  ir_expr *target = store->args[0], *call = store->args[1];
  if (store->op != IR_NO_OP || target->kind != IR_VAR || call->kind != IR_CALL) return false;
  if (!is_reduced_by(n->around.reducing, target->var, call->function)) return false;
  ir_expr *first = passed(n->ctx, call->args[0], target->var), *second = passed(n->ctx, call->args[1], target->var);
  if (!names(first, target->var) && !names(second, target->var)) return false;

  ir_stmt *stmt = pnt_stmt_new(n->ctx, IR_ACCUMULATE, target->loc);
  stmt->target = target;
  stmt->value = pnt_purify_value(n, names(first, target->var) ? second : first, out);
  pnt_push(n->ctx, out, stmt);
  return true;
}

typedef struct misuse {
  const ir_var *target;
  const ir_expr *found;
} misuse;

static bool find_in_expr(ir_expr *expr, void *data) {
  misuse *m = data;
  if (!m->found && names(expr, m->target)) m->found = expr;
  return !m->found;
}

static bool find_in_stmt(ir_stmt *stmt, void *data) {
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; ++i)
    if (stmt->kind != IR_ACCUMULATE || slots[i] != &stmt->target) pnt_expr_visit(*slots[i], find_in_expr, data);
  return true;
}

static void check_uses(pnt_ctx *ctx, const ir_stmt *loop, const ir_reduction *reduction) {
  misuse m = {.target = reduction->target->var};
  pnt_block_visit(&loop->body, find_in_stmt, &m);
  if (!m.found) return;
  const char *name = m.target->name;
  pnt_error_at(ctx, m.found->loc, "'%s' is being reduced, so this loop may use it only as '%s = %s(%s, value);'", name,
               name, reduction->function->name, name);
}

static ir_var *new_operand(pnt_ctx *ctx, const char *name, const ir_reduction *reduction) {
  ir_var *var = pnt_var_new(ctx, name, pnt_type_unqualified(ctx, reduction->target->type), reduction->loc);
  var->is_assigned = var->is_addressed = true;
  return var;
}

static void make_combiner(pnt_normalizer *n, ir_reduction *reduction) {
  pnt_ctx *ctx = n->ctx;
  const ir_function *function = reduction->function;
  reduction->left = new_operand(ctx, "left", reduction);
  reduction->right = new_operand(ctx, "right", reduction);
  ir_expr *args[2] = {pnt_expr_var(ctx, reduction->left), pnt_expr_var(ctx, reduction->right)};
  for (int i = 0; i < 2; ++i)
    if (function->params.items[i]->type->kind == IR_POINTER && args[i]->type->kind != IR_POINTER)
      args[i] = pnt_expr_address(ctx, args[i]);
  ir_expr *value = pnt_inline_call(n, function, args, reduction->loc, &reduction->combine);
  pnt_push(ctx, &reduction->combine, pnt_stmt_assign(ctx, pnt_expr_var(ctx, reduction->left), value));
  pnt_find_counted_loops(ctx, &reduction->combine);
  reduction->function = NULL;
}

void pnt_purify_reductions(pnt_normalizer *n, ir_stmt *loop) {
  for (int i = 0; i < loop->marks->reductions.count; ++i) {
    ir_reduction *reduction = &loop->marks->reductions.items[i];
    if (!reduction->function) continue;
    check_uses(n->ctx, loop, reduction);
    make_combiner(n, reduction);
  }
}
