/* Leaves the `simd` mark, which prints as a pragma, only on the thread loops that are still scalar and that the C
 * compiler may do something with: innermost ones that carry nothing from one iteration to the next.
 * Also settles how far the C compiler unrolls each loop. */
#include "passes/cpu/analysis.h"
#include "passes/cpu/vector.h"

enum { SMALL_BODY = 60, MAX_UNROLLED_SIZE = 400 };

static bool find_vector(ir_expr *expr, void *found) {
  *(bool *)found |= pnt_expr_is_vector(expr);
  return true;
}

/* The pragma gives each lane a copy of every variable that must stay in memory, which costs more than it gains. */
static bool find_obstacle(ir_stmt *stmt, void *found) {
  bool is_in_memory = stmt->var && (stmt->var->is_addressed || stmt->var->type->kind == IR_ARRAY);
  *(bool *)found |= stmt->marks || stmt->kind == IR_LABEL || pnt_stmt_effect(stmt) || is_in_memory;
  return true;
}

/* A user's `#pragma unroll` is written for a GPU, and for one thread. By now the body may hold several rows of threads,
 * and whole copies of it would cost the C compiler seconds and overflow the processor's cache of decoded code. */
static void limit_unrolling(ir_stmt *loop) {
  ir_marks *marks = loop->marks;
  if (marks->threads_of || marks->unroll == 0) return;
  int64_t copies = marks->unroll > 0 ? marks->unroll : loop->kind == IR_FOR ? pnt_constant_trips(loop) : 0;
  int room = marks->is_rare ? 1 : MAX_UNROLLED_SIZE / (pnt_block_size(&loop->body) + 1);
  if (copies > room) marks->unroll = room >= 4 ? 4 : room >= 2 ? 2 : 1;
}

static bool settle(ir_stmt *stmt, void *data) {
  const pnt_lowering *lowering = data;
  if (stmt->kind == IR_FOR || stmt->kind == IR_LOOP) limit_unrolling(stmt);
  if (stmt->kind != IR_FOR) return true;
  bool is_hindered = stmt->marks->is_rare || stmt->marks->reductions.count > 0 ||
                     !pnt_expr_is_int(stmt->range.step, 1) || pnt_pass_is_listed(lowering->options->disabled, "simd");
  bool has_vectors = false;
  if (stmt->marks->simd) pnt_block_visit(&stmt->body, find_obstacle, &is_hindered);
  if (stmt->marks->threads_of) pnt_block_visit_exprs(&stmt->body, find_vector, &has_vectors);
  stmt->marks->simd &= !is_hindered && !has_vectors;
  /* The C compiler would unroll every short constant loop, which for these costs much time and gains none. */
  bool is_bulky =
      stmt->marks->is_rare || pnt_block_size(&stmt->body) > SMALL_BODY || pnt_block_has_thread_loops(&stmt->body);
  if (stmt->marks->threads_of && stmt->marks->unroll == 0 && is_bulky && !stmt->marks->simd) stmt->marks->unroll = 1;
  bool is_tiny_and_scalar = stmt->marks->threads_of && !stmt->marks->simd && !is_bulky && !has_vectors;
  if (is_tiny_and_scalar && stmt->marks->unroll == 0 && !pnt_block_has_loops(&stmt->body)) stmt->marks->unroll = 8;
  stmt->marks->reductions.count = 0;
  return true;
}

void pnt_cpu_keep_simd(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_visit(&lowering->module->body, settle, lowering);
}
