/* A team loads its tile in one burst and then computes on it, so prefetches beside the loads would wait for each other
 * while the arithmetic units idle. Where there is enough arithmetic, they only queue their addresses in a small ring,
 * and the arithmetic takes one out at even intervals. If the ring overflows, a prefetch is lost and nothing else. */
#include "passes/cpu/extremes.h"
#include "passes/cpu/vector.h"

#include <math.h>

enum { RING = 256, TYPICAL_TRIPS = 8, LEAST_INTERVAL = 4 };

typedef struct pacer {
  pnt_lowering *lowering;
  pnt_ctx *ctx;
  cpu_scope team;
  double lines, work, takes;      /* estimates for one team */
  double interval;                /* the work between two takes */
  ir_expr *ring, *queued, *taken; /* NULL while only estimating */
} pacer;

static bool is_prefetch(const ir_stmt *stmt) { return pnt_stmt_effect(stmt) && stmt->value->builtin == IR_PREFETCH; }

static bool count_operation(ir_expr *expr, void *count) {
  *(int *)count +=
      pnt_expr_is_vector(expr) && (expr->kind == IR_BINARY || expr->kind == IR_BUILTIN) && !pnt_expr_has_effects(expr);
  return true;
}

static double trips_of(pacer *p, const ir_stmt *loop) {
  if (loop->kind != IR_FOR || !pnt_type_is_integer(loop->range.end->type)) return TYPICAL_TRIPS;
  ir_expr *parts[] = {loop->range.begin, loop->range.end, loop->range.step};
  double values[3];
  for (int i = 0; i < 3; ++i) values[i] = pnt_typical_value(p->lowering, &p->team, &p->team, parts[i]);
  return fmin(fabs(values[1] - values[0]) / fmax(values[2], 1), 1000);
}

static ir_expr *slot(const pacer *p, ir_expr *count) {
  return pnt_expr_index(p->ctx, p->ring, pnt_expr_binary(p->ctx, IR_AND, count, pnt_expr_int(p->ctx, RING - 1)));
}

static ir_stmt *count_up(pnt_ctx *ctx, ir_expr *count) {
  return pnt_stmt_assign(ctx, count, pnt_expr_binary(ctx, IR_ADD, count, pnt_expr_int(ctx, 1)));
}

static void queue(pacer *p, const ir_expr *prefetch, ir_block *out) {
  pnt_ctx *ctx = p->ctx;
  ir_expr *address =
      pnt_expr_binary(ctx, IR_ADD, pnt_expr_cast(ctx, p->queued->type, prefetch->args[0]), prefetch->args[1]);
  pnt_push(ctx, out, count_up(ctx, p->queued));
  pnt_push(ctx, out, pnt_stmt_assign(ctx, slot(p, p->queued), address));
}

static void take(pacer *p, double weight, ir_block *out) {
  pnt_ctx *ctx = p->ctx;
  p->takes += weight;
  if (!p->ring) return;
  ir_expr *args[] = {pnt_expr_cast(ctx, pnt_type_pointer(ctx, pnt_type_scalar(IR_VOID)), slot(p, p->taken)),
                     pnt_expr_long(ctx, 0)};
  /* No branch, which would cut the arithmetic into pieces: an empty ring gives its last address again. */
  pnt_push(ctx, out,
           pnt_stmt_assign(ctx, p->taken,
                           pnt_expr_binary(ctx, IR_ADD, p->taken, pnt_expr_binary(ctx, IR_NE, p->taken, p->queued))));
  pnt_push(ctx, out, pnt_stmt_eval(ctx, pnt_vector_call(ctx, IR_PREFETCH, pnt_type_scalar(IR_VOID), 2, args)));
}

static void walk(pacer *p, ir_block *block, double weight) {
  ir_block out = {0};
  double owed = 0;
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    p->lines += is_prefetch(stmt) ? weight : 0;
    if (is_prefetch(stmt) && p->ring) queue(p, stmt->value, &out);
    else pnt_push(p->ctx, &out, stmt);
    if (stmt->marks && stmt->marks->is_rare) continue;
    walk(p, &stmt->body, stmt->marks ? weight * trips_of(p, stmt) : weight);
    if (stmt->kind == IR_IF) walk(p, &stmt->other, weight);
    int operations = 0;
    if (stmt->value) pnt_expr_visit(stmt->value, count_operation, &operations);
    p->work += weight * operations;
    for (owed += operations; owed >= p->interval; owed -= p->interval) take(p, weight, &out);
  }
  if (owed >= p->interval / 2) take(p, weight, &out);
  *block = out;
}

void pnt_cpu_pace_prefetches(pnt_lowering *lowering) {
  pnt_ctx *ctx = lowering->ctx;
  ir_block *body = &pnt_cpu_teams(lowering)->body, before = {0};
  pnt_mark_uses(&lowering->module->body);
  pacer p = {.lowering = lowering, .ctx = ctx, .team = pnt_scope_of_block(ctx, body), .interval = INFINITY};
  walk(&p, body, 1);
  double lines = p.lines;
  if (lines <= 0) return;
  /* Rounding in short loops decides how many takes an interval really gives. */
  for (p.interval = p.work / lines; p.interval >= LEAST_INTERVAL; p.interval *= 0.75) {
    p.takes = 0;
    walk(&p, body, 1);
    if (p.takes >= lines) break;
  }
  if (p.interval < LEAST_INTERVAL) return;

  ir_expr *zero = pnt_expr_constant(ctx, pnt_type_scalar(IR_U64), 0);
  p.ring = pnt_block_let(ctx, &before, "wanted",
                         pnt_expr_new(ctx, IR_AGGREGATE, pnt_type_array(ctx, zero->type, RING), 0, NULL));
  p.queued = pnt_block_let(ctx, &before, "queued", zero);
  p.taken = pnt_block_let(ctx, &before, "taken", zero);
  walk(&p, body, 1);
  pnt_cpu_surround(lowering, before, (ir_block){0});
}
