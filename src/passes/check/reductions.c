/* Reductions become plain updates, and any other use of a partial result becomes a finding.
 *
 * Updates have many spellings: `sum += v`, `if (v > best) best = v`, a helper with variables of its own. So what counts
 * is where a value goes. Each variable of the loop that may come to depend on the reduced one gets a flag that says
 * whether it now does, and a statement that passes such a value out of the loop, or that runs because of one, is
 * reported. */
#include "passes/check/check.h"

#include "passes/access.h"
#include "passes/pointers.h"
#include "passes/reshape.h"

typedef struct tracker {
  check_lowering *c;
  pnt_ctx *ctx;
  const ir_var *reduced;
  const pnt_origin *origin;
  pnt_map locals; /* the variables that the loop declares */
  pnt_map flags;  /* some of those, to their flags */
  ir_block declarations;
  bool is_changed, is_addressed;
} tracker;

static ir_expr *either(pnt_ctx *ctx, ir_expr *a, ir_expr *b) {
  if (pnt_expr_is_int(b, 0) || pnt_expr_is_int(a, 1) || a == b) return a;
  return pnt_expr_is_int(a, 0) || pnt_expr_is_int(b, 1) ? b : pnt_expr_binary(ctx, IR_LOGICAL_OR, a, b);
}

typedef struct dependence {
  tracker *t;
  ir_expr *holds;
} dependence;

static bool add_dependence(ir_expr *expr, void *data) {
  dependence *d = data;
  tracker *t = d->t;
  if (expr->kind == IR_ADDRESS) {
    const ir_expr *root = pnt_expr_root(expr->args[0]);
    t->is_addressed |= root->kind == IR_VAR && (root->var == t->reduced || pnt_map_get(&t->flags, root->var));
  }
  if (expr->kind != IR_VAR) return true;
  ir_expr *flag = expr->var == t->reduced ? pnt_expr_bool(t->ctx, true) : pnt_map_get(&t->flags, expr->var);
  if (flag) d->holds = either(t->ctx, d->holds, flag);
  return true;
}

/* Whether the statement's own expressions, or else `control`, depend on the reduced variable. */
static ir_expr *dependence_of(tracker *t, ir_stmt *stmt, ir_expr *control) {
  dependence d = {t, control};
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; ++i)
    if (slots[i] != &stmt->target || stmt->target->kind != IR_VAR) pnt_expr_visit(*slots[i], add_dependence, &d);
  return d.holds;
}

static ir_var *variable_set_by(const ir_stmt *stmt) {
  if (stmt->kind == IR_DECLARE) return stmt->var;
  const ir_expr *root = stmt->kind == IR_ASSIGN ? pnt_expr_root(stmt->target) : NULL;
  return root && root->kind == IR_VAR ? root->var : NULL;
}

static void find_flags(tracker *t, const ir_block *block, ir_expr *control) {
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    ir_expr *depends = dependence_of(t, stmt, control);
    ir_var *var = variable_set_by(stmt);
    if (stmt->kind == IR_DECLARE) pnt_map_set(t->ctx, &t->locals, var, var);
    if (var && !pnt_expr_is_int(depends, 0) && pnt_map_get(&t->locals, var) && !pnt_map_get(&t->flags, var)) {
      pnt_map_set(t->ctx, &t->flags, var,
                  pnt_block_let(t->ctx, &t->declarations, "is_partial", pnt_expr_bool(t->ctx, false)));
      t->is_changed = true;
    }
    find_flags(t, &stmt->body, depends);
    find_flags(t, &stmt->other, depends);
  }
}

static bool may_be_local(const tracker *t, const ir_object *object) {
  if (object->kind == IR_OBJECT_ARRAY) return t->c->base->region->arrays.items[object->number].kind == IR_ARRAY_PRIVATE;
  if (object->kind == IR_OBJECT_VARIABLE) return object->var == t->reduced || pnt_map_get(&t->locals, object->var);
  return object->kind == IR_OBJECT_ARENA && t->c->base->region->arenas[object->number][1].used;
}

static bool leaves_loop(const tracker *t, const ir_stmt *stmt) {
  if (pnt_stmt_effect(stmt)) return pnt_stmt_is_atomic(stmt) || stmt->value->builtin == IR_PRINTF;
  if (stmt->kind != IR_ASSIGN) return false;
  ir_objects objects = pnt_place_objects(t->c->pointers, stmt->target);
  for (int i = 0; i < objects.count; ++i)
    if (may_be_local(t, objects.items[i])) return false;
  return true;
}

static ir_block track(tracker *t, ir_block block, ir_expr *control) {
  pnt_ctx *ctx = t->ctx;
  ir_block out = {0};
  for (int i = 0; i < block.count; ++i) {
    ir_stmt *stmt = block.items[i];
    t->c->stmt = stmt;
    ir_expr *depends = dependence_of(t, stmt, control);
    if (!pnt_expr_is_int(depends, 0) && leaves_loop(t, stmt)) {
      ir_stmt *report = pnt_check_fault(t->c, (pnt_site){.action = PNT_ACTION_PEEK, .reduced = t->origin}, stmt->loc);
      pnt_push(ctx, &out, pnt_stmt_if(ctx, depends, pnt_block_of(ctx, report)));
    }
    ir_expr *flag = variable_set_by(stmt) ? pnt_map_get(&t->flags, variable_set_by(stmt)) : NULL;
    if (flag) pnt_push(ctx, &out, pnt_stmt_assign(ctx, flag, depends));
    if (stmt->body.count + stmt->other.count > 0 && depends != control && depends->kind != IR_INT) {
      ir_expr *entered = pnt_block_let(ctx, &t->declarations, "is_partial", pnt_expr_bool(ctx, false));
      pnt_push(ctx, &out, pnt_stmt_assign(ctx, entered, depends));
      depends = entered;
    }
    if (stmt->kind == IR_LOOP) {
      pnt_block_append(ctx, &stmt->body, stmt->other);
      stmt->other = (ir_block){0};
    }
    stmt->body = track(t, stmt->body, depends);
    stmt->other = track(t, stmt->other, depends);
    pnt_push(ctx, &out, stmt);
  }
  return out;
}

/* Values are not followed through pointers, so a loop that may update the variable through one is left alone. */
static void report_peeks(check_lowering *c, ir_stmt *loop, const ir_var *reduced, pnt_loc clause) {
  pnt_ctx *ctx = c->base->ctx;
  pnt_origin *origin = pnt_new(ctx, pnt_origin);
  *origin = (pnt_origin){.name = reduced->name, .loc = clause, .kind = PNT_ORIGIN_PRIVATE, .array = -1};
  tracker t = {.c = c, .ctx = ctx, .reduced = reduced, .origin = origin, .is_changed = true};
  ir_expr *never = pnt_expr_bool(ctx, false);
  while (t.is_changed) {
    t.is_changed = false;
    find_flags(&t, &loop->body, never);
  }
  if (t.is_addressed) return;
  ir_block body = track(&t, loop->body, never);
  pnt_block_append(ctx, &t.declarations, body);
  loop->body = t.declarations;
}

static void accumulate(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  const ir_reduction *reduction = data;
  bool is_its = stmt->kind == IR_ACCUMULATE && stmt->target->var == reduction->target->var;
  pnt_push(ctx, out, is_its ? pnt_stmt_combine(ctx, stmt, reduction) : stmt);
}

static void copy_reduced(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  check_lowering *c = data;
  ir_block after = {0};
  for (int i = 0; stmt->kind == IR_NEST && i < stmt->marks->reductions.count; ++i) {
    ir_reduction *reduction = &stmt->marks->reductions.items[i];
    ir_expr *target = pnt_expr_at(ctx, reduction->target, reduction->loc);
    pnt_block_expand(ctx, &stmt->body, accumulate, reduction);
    ir_expr *copy = pnt_block_let(ctx, out, target->var->name, target);
    pnt_map_set(ctx, &c->reduced, copy->var, copy);
    pnt_rename_variable(ctx, &stmt->body, target->var, copy->var);
    /* With a function of the user's, other uses are errors. */
    if (reduction->op != IR_NO_OP) report_peeks(c, stmt, copy->var, reduction->loc);
    pnt_push(ctx, &after, pnt_stmt_assign(ctx, target, copy));
  }
  if (stmt->kind == IR_NEST) stmt->marks->reductions.count = 0;
  pnt_push(ctx, out, stmt);
  pnt_block_append(ctx, out, after);
}

/* Updates of a @reduce variable are no race, so its loop works on a copy that is not watched for races. */
void pnt_check_copy_reduced(pnt_lowering *lowering) {
  check_lowering *c = pnt_check_of(lowering);
  c->pointers = pnt_find_pointers(lowering->ctx, &lowering->module->body);
  pnt_block_expand(lowering->ctx, &lowering->module->body, copy_reduced, c);
}
