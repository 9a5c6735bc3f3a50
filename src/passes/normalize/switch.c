/* A switch becomes a chain of ifs. Where a case falls into the next, stands inside another statement or declares a
 * variable for a later one, it becomes a list of gotos to its cases instead. */
#include "passes/normalize/normalizer.h"

enum { MAX_CHAIN = 100 }; /* each arm is one level deeper in the tree */

/* Adjacent case labels and the statements after them. */
typedef struct arm {
  ir_expr *condition; /* NULL if it is the default */
  ir_block body;
} arm;

typedef PNT_LIST(arm) arms;

/* Halves, so that many labels make no deep expression. */
static ir_expr *matches(pnt_ctx *ctx, ir_expr *selector, ir_stmt *const *cases, int count) {
  if (count == 1) return cases[0]->value ? pnt_expr_binary(ctx, IR_EQ, selector, cases[0]->value) : NULL;
  int half = count <= 4 ? count - 1 : count / 2;
  ir_expr *left = matches(ctx, selector, cases, half), *right = matches(ctx, selector, cases + half, count - half);
  return left && right ? pnt_expr_binary(ctx, IR_LOGICAL_OR, left, right) : NULL;
}

static bool split_into_arms(pnt_ctx *ctx, ir_expr *selector, const ir_block *body, arms *found) {
  for (int i = 0; i < body->count;) {
    int first_case = i;
    while (i < body->count && body->items[i]->kind == IR_CASE) ++i;
    int first = i;
    while (i < body->count && body->items[i]->kind != IR_CASE) ++i;
    ir_block own = pnt_block_slice(body, first, i), later = pnt_block_slice(body, i, body->count);
    if (first == first_case || found->count == MAX_CHAIN || (later.count > 0 && pnt_block_falls_through(&own)) ||
        pnt_block_contains(&own, IR_CASE) || pnt_block_declares_for(ctx, &own, &later))
      return false;
    pnt_push(ctx, found, (arm){matches(ctx, selector, body->items + first_case, first - first_case), own});
  }
  return true;
}

static ir_block chain(pnt_ctx *ctx, const arms *all) {
  ir_block rest = {0};
  for (int i = 0; i < all->count; ++i)
    if (!all->items[i].condition) rest = all->items[i].body;
  for (int i = all->count - 1; i >= 0; --i) {
    if (!all->items[i].condition) continue;
    ir_stmt *test = pnt_stmt_if(ctx, all->items[i].condition, all->items[i].body);
    test->other = rest;
    rest = pnt_block_of(ctx, test);
  }
  return rest;
}

typedef struct dispatch {
  pnt_ctx *ctx;
  ir_expr *selector;
  ir_block tests;
  ir_stmt *otherwise;
} dispatch;

/* Inner switches are gone by now, so every case is this one's. */
static bool label_case(ir_stmt *stmt, void *data) {
  if (stmt->kind != IR_CASE) return true;
  dispatch *d = data;
  ir_expr *condition = matches(d->ctx, d->selector, &stmt, 1);
  pnt_exit entry = {.name = "in_case"};
  ir_stmt *jump = pnt_exit_jump(d->ctx, &entry, stmt->loc);
  if (condition) pnt_push(d->ctx, &d->tests, pnt_stmt_if(d->ctx, condition, pnt_block_of(d->ctx, jump)));
  else d->otherwise = jump;
  *stmt = (ir_stmt){.kind = IR_LABEL, .loc = stmt->loc, .label = entry.label};
  return false;
}

static ir_block jump_table(pnt_ctx *ctx, ir_expr *selector, ir_block body, pnt_exit *end) {
  dispatch d = {.ctx = ctx, .selector = selector};
  pnt_block_visit(&body, label_case, &d);
  pnt_push(ctx, &d.tests, d.otherwise ? d.otherwise : pnt_exit_jump(ctx, end, selector->loc));
  pnt_block_append(ctx, &d.tests, body);
  return d.tests;
}

void pnt_purify_switch(pnt_normalizer *n, ir_stmt *stmt, ir_block *out) {
  pnt_ctx *ctx = n->ctx;
  ir_expr *selector = pnt_purify_value(n, stmt->value, out);
  /* Every test comes before any arm runs, so a variable can be read afresh for each. */
  if (selector->count > 0) selector = pnt_block_let(ctx, out, "selector", selector);

  pnt_exit end = {.name = "end_switch"}, *outer = n->around.on_break;
  n->around.on_break = &end;
  ir_block body = pnt_purify_block(n, &stmt->body);
  n->around.on_break = outer;

  /* Declarations before the first case only open a scope. */
  while (body.count > 0 && body.items[0]->kind == IR_DECLARE && !body.items[0]->value) {
    pnt_push(ctx, out, body.items[0]);
    body = pnt_block_slice(&body, 1, body.count);
  }
  arms all = {0};
  body = split_into_arms(ctx, selector, &body, &all) ? chain(ctx, &all) : jump_table(ctx, selector, body, &end);
  pnt_exit_place(ctx, &end, pnt_block_of(ctx, pnt_stmt_block(ctx, body)), out);
}
