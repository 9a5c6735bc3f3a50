/* Unrolls a thread's short constant loops, innermost first. Subscripts become constants, so that small arrays can live
 * in registers and neighbouring threads can share loads. */
#include "passes/cpu/analysis.h"

enum { MAX_TRIPS = 9, MAX_SIZE = 900 };

static void unroll_loop(pnt_ctx *ctx, ir_stmt *loop, ir_block *out, void *data) {
  (void)data;
  bool is_free =
      loop->kind == IR_FOR && !loop->marks->threads_of && loop->marks->unroll != 1 && !loop->var->is_addressed;
  int64_t trips = is_free ? pnt_constant_trips(loop) : -1;
  if (trips < 0 || trips > MAX_TRIPS || trips * pnt_block_size(&loop->body) > MAX_SIZE ||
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
