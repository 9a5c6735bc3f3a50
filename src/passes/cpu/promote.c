/* Keeps an element that a thread updates again and again, such as an exclusive accumulator, in a variable meanwhile:
 * over a serial loop, or over the thread's whole body. No other access there may touch the element, and one of its own
 * must be sure to happen, since it is read before and written after in any case. */
#include "passes/cpu/analysis.h"

enum { MAX_ACCESSES = 600, MAX_PROMOTED = 32 };

typedef struct promoter {
  pnt_lowering *lowering;
  cpu_scope scope;
  const ir_block *body;
  cpu_accesses all;
  ir_exprs places; /* resolved */
  pnt_map with;
  ir_block before, after;
} promoter;

/* Gives how often the element is written, or 0 if it cannot be promoted. */
static int count_writes(promoter *p, ir_expr *place, bool *is_same) {
  pnt_ctx *ctx = p->lowering->ctx;
  int writes = 0;
  bool is_sure = false;
  for (int i = 0; i < p->all.count; ++i) {
    const cpu_access *other = &p->all.items[i];
    int64_t distance = 0;
    is_same[i] = false;
    if (!pnt_may_alias(p->lowering, place, other->place)) continue;
    if (!pnt_place_distance(ctx, place, p->places.items[i], &distance)) return 0;
    if (distance >= pnt_type_bytes(place->type) || -distance >= pnt_type_bytes(other->place->type)) continue;
    if (distance != 0 || !pnt_type_equal(place->type, other->place->type) || other->access == IR_UPDATE ||
        pnt_stmt_effect(other->stmt))
      return 0;
    is_same[i] = true;
    writes += other->access == IR_WRITE;
    is_sure |= other->access == IR_WRITE && pnt_block_always_makes(p->body, other->stmt, other->place);
  }
  return is_sure ? writes : 0;
}

static void promote(promoter *p, int least_writes) {
  pnt_ctx *ctx = p->lowering->ctx;
  p->all = pnt_memory_accesses(ctx, p->body);
  if (p->all.count > MAX_ACCESSES || pnt_block_jumps(p->body)) return;
  for (int i = 0; i < p->all.count; ++i) pnt_push(ctx, &p->places, pnt_scope_resolve(&p->scope, p->all.items[i].place));
  bool *is_same = pnt_new_array(ctx, bool, p->all.count);
  for (int i = 0; i < p->all.count && p->after.count < MAX_PROMOTED; ++i) {
    ir_expr *place = p->places.items[i];
    if (p->all.items[i].access != IR_WRITE || !pnt_type_is_number(place->type) ||
        pnt_map_get(&p->with, p->all.items[i].place) || pnt_expr_root(place)->kind != IR_INDEX ||
        !pnt_scope_is_invariant(&p->scope, pnt_expr_address(ctx, place)) ||
        count_writes(p, place, is_same) < least_writes)
      continue;
    const ir_array *array = pnt_scratch_of(p->lowering, place);
    ir_expr *kept = pnt_block_let(ctx, &p->before, pnt_format(ctx, "%s_value", array ? array->name : "kept"), place);
    kept->var->is_assigned = true;
    pnt_push(ctx, &p->after, pnt_stmt_assign(ctx, place, kept));
    for (int j = 0; j < p->all.count; ++j)
      if (is_same[j]) pnt_map_set(ctx, &p->with, p->all.items[j].place, kept);
  }
  if (p->after.count > 0) pnt_block_replace_nodes(ctx, p->body, &p->with);
}

static void promote_over_loop(pnt_ctx *ctx, ir_stmt *loop, ir_block *out, void *data) {
  const ir_range *range = &loop->range;
  if (loop->kind == IR_FOR && !loop->marks->threads_of && !pnt_block_has_thread_loops(&loop->body) &&
      !pnt_expr_reads_memory(ctx, range->begin) && !pnt_expr_reads_memory(ctx, range->end) &&
      !pnt_expr_reads_memory(ctx, range->step)) {
    promoter p = {.lowering = data, .scope = pnt_scope_of(ctx, loop), .body = &loop->body};
    promote(&p, 1);
    if (p.after.count > 0) {
      pnt_push(ctx, &p.before, loop);
      pnt_block_append(ctx, &p.before, p.after);
      ir_expr *runs = pnt_expr_binary(ctx, range->compare, range->begin, range->end);
      loop = pnt_expr_is_int(runs, 1) ? pnt_stmt_block(ctx, p.before) : pnt_stmt_if(ctx, runs, p.before);
    }
  }
  pnt_push(ctx, out, loop);
}

static bool promote_in_threads(ir_stmt *loop, void *data) {
  pnt_lowering *lowering = data;
  pnt_ctx *ctx = lowering->ctx;
  if (!pnt_is_thread_loop(loop) || pnt_block_has_thread_loops(&loop->body)) return true;
  pnt_block_expand(ctx, &loop->body, promote_over_loop, lowering);
  promoter p = {.lowering = lowering, .scope = pnt_scope_of_block(ctx, &loop->body), .body = &loop->body};
  promote(&p, 2);
  pnt_block_append(ctx, &p.before, loop->body);
  pnt_block_append(ctx, &p.before, p.after);
  loop->body = p.before;
  return false;
}

void pnt_cpu_promote(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_visit(&lowering->module->body, promote_in_threads, lowering);
}
