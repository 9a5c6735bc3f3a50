/* A vector that is gathered lane by lane, and is the same in every iteration of the thread loop around it, is gathered
 * once before that loop. The C compiler would not dare, since it cannot tell scratch arrays apart. */
#include "passes/cpu/analysis.h"
#include "passes/cpu/vector.h"

enum { MAX_HOISTED = 16 };

typedef struct hoister {
  pnt_lowering *lowering;
  cpu_scope scope;
  const ir_stmt *loop, *stmt;
  cpu_accesses all;
  pnt_map with;
  ir_block before;
} hoister;

static bool is_invariant_load(const hoister *h, ir_expr *place) {
  if (place->kind != IR_INDEX || !pnt_scope_is_invariant(&h->scope, pnt_expr_address(h->scope.ctx, place)))
    return false;
  const ir_expr *root = pnt_expr_root(place);
  if (root->kind == IR_VAR) return root->var->storage == IR_CONSTANT;
  for (int i = 0; i < h->all.count; ++i)
    if (h->all.items[i].access != IR_READ && pnt_may_alias(h->lowering, place, h->all.items[i].place)) return false;
  return true;
}

static bool hoist_gather(ir_expr *expr, void *data) {
  hoister *h = data;
  if (expr->kind != IR_AGGREGATE || !pnt_expr_is_vector(expr) || expr->count == 0) return true;
  if (h->before.count == MAX_HOISTED || pnt_map_get(&h->with, expr) ||
      !pnt_block_always_makes(&h->loop->body, h->stmt, expr))
    return false;
  for (int i = 0; i < expr->count; ++i)
    if (!is_invariant_load(h, expr->args[i])) return false;
  pnt_map_set(h->scope.ctx, &h->with, expr, pnt_block_let(h->scope.ctx, &h->before, "gathered", expr));
  return false;
}

static bool search(ir_stmt *stmt, void *data) {
  hoister *h = data;
  h->stmt = stmt;
  if (stmt->value) pnt_expr_visit(stmt->value, hoist_gather, h);
  return stmt->kind == IR_BLOCK;
}

static void expand_loop(pnt_ctx *ctx, ir_stmt *loop, ir_block *out, void *data) {
  if (pnt_is_thread_loop(loop) && !loop->marks->is_rare && pnt_constant_trips(loop) > 1 &&
      !pnt_block_jumps(&loop->body)) {
    hoister h = {data, pnt_scope_of(ctx, loop), loop, .all = pnt_memory_accesses(ctx, &loop->body)};
    pnt_block_visit(&loop->body, search, &h);
    if (h.before.count > 0) pnt_block_replace_nodes(ctx, &loop->body, &h.with);
    pnt_block_append(ctx, out, h.before);
  }
  pnt_push(ctx, out, loop);
}

void pnt_cpu_hoist_gathers(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_expand(lowering->ctx, &lowering->module->body, expand_loop, lowering);
}
