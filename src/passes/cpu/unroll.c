/* Unrolls a thread's short constant loops, innermost first. Subscripts become constants, so that small arrays can live
 * in registers and neighbouring threads can share loads. */
#include "passes/cpu/analysis.h"

enum { MAX_TRIPS = 9, MAX_ARRAY_TRIPS = 20, MAX_SIZE = 900 };

typedef struct search {
  const ir_var *index;
  bool found;
} search;

static bool find_own_element(ir_expr *expr, void *data) {
  search *s = data;
  const ir_expr *root = expr->kind == IR_INDEX ? pnt_expr_root(expr) : NULL;
  s->found |= root && root->kind == IR_VAR && root->var->storage == IR_LOCAL && pnt_expr_mentions(expr, s->index);
  return !s->found;
}

/* One loop that stays rolled keeps the thread's whole array in memory. */
static int most_trips(const ir_stmt *loop) {
  search s = {loop->var, false};
  pnt_block_visit_exprs(&loop->body, find_own_element, &s);
  return s.found ? MAX_ARRAY_TRIPS : MAX_TRIPS;
}

static void unroll_loop(pnt_ctx *ctx, ir_stmt *loop, ir_block *out, void *data) {
  (void)data;
  bool is_free =
      loop->kind == IR_FOR && !loop->marks->threads_of && loop->marks->unroll != 1 && !loop->var->is_addressed;
  int64_t trips = is_free ? pnt_constant_trips(loop) : -1;
  if (trips < 0 || trips > most_trips(loop) || trips * pnt_block_size(&loop->body) > MAX_SIZE ||
      pnt_block_has_loops(&loop->body) || pnt_block_jumps(&loop->body)) {
    pnt_push(ctx, out, loop);
    return;
  }
  for (int64_t i = 0; i < trips; ++i) {
    ir_expr *index = pnt_expr_long(ctx, loop->range.begin->integer + i * loop->range.step->integer);
    pnt_block_append(ctx, out, pnt_block_copy(ctx, &loop->body, loop->var, index));
  }
}

static bool unroll_in_threads(ir_stmt *stmt, void *ctx) {
  if (!pnt_is_thread_loop(stmt)) return true;
  if (!stmt->marks->is_rare) pnt_block_expand(ctx, &stmt->body, unroll_loop, NULL);
  return false;
}

void pnt_cpu_unroll_short(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_visit(&lowering->module->body, unroll_in_threads, lowering->ctx);
}
