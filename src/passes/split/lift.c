/* Makes the spine the team's program.
 *
 * A condition or loop that all threads take alike becomes the team's own. A condition on which they disagree becomes a
 * mask: both branches are run, one after the other, each by its own threads. */
#include "passes/split/splitter.h"

static void lift_block(pnt_splitter *s, const ir_block *block, const split_mask *mask);

static bool is_teams_own(const pnt_splitter *s, const ir_stmt *stmt) { return pnt_map_get(&s->teams_own, stmt); }

ir_block pnt_lift_spine(pnt_splitter *s, const ir_block *block, const split_mask *mask) {
  ir_block out = {0}, *around = s->out;
  s->out = &out;
  lift_block(s, block, mask);
  pnt_close_nest(s);
  s->out = around;
  return out;
}

/* Whether the team could fault or hang in a branch that no thread has taken. */
static bool needs_a_thread(const pnt_splitter *s, const ir_block *block) {
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    if (pnt_collective_of(stmt) >= 0 || pnt_map_get(&s->divergent, stmt)) continue;
    if (!pnt_is_spine(stmt)) {
      if (is_teams_own(s, stmt) && pnt_holds_risk(s->ctx, stmt)) return true;
    } else if (pnt_is_risky(s->ctx, stmt, i > 0 ? block->items[i - 1] : NULL) || needs_a_thread(s, &stmt->body) ||
               needs_a_thread(s, &stmt->other)) {
      return true;
    }
  }
  return false;
}

static void lift_branch(pnt_splitter *s, const ir_block *branch, const split_mask *outer, ir_expr *condition) {
  split_mask *mask = pnt_new(s->ctx, split_mask);
  *mask = (split_mask){outer, condition};
  if (!needs_a_thread(s, branch)) {
    lift_block(s, branch, mask);
    return;
  }
  ir_expr *takers = pnt_threads_sum(s, outer, pnt_expr_cast(s->ctx, pnt_type_scalar(IR_I32), condition));
  ir_stmt *guard = pnt_stmt_if(s->ctx, takers, pnt_lift_spine(s, branch, mask));
  pnt_push(s->ctx, s->out, guard);
}

/* A branch without a barrier goes first, so that threads that return in it have done so when the others wait. */
static void lift_divergent(pnt_splitter *s, const ir_stmt *stmt, const split_mask *mask) {
  ir_expr *taken = pnt_threads_keep(s, mask, "taken", stmt->value), *passed = pnt_expr_unary(s->ctx, IR_NOT, taken);
  bool other_first = !pnt_block_calls(&stmt->other, IR_SYNC_THREADS, IR_SYNC_COUNT);
  if (other_first) lift_branch(s, &stmt->other, mask, passed);
  lift_branch(s, &stmt->body, mask, taken);
  if (!other_first) lift_branch(s, &stmt->other, mask, passed);
}

static void lift_uniform(pnt_splitter *s, ir_stmt *stmt, const split_mask *mask) {
  pnt_close_nest(s);
  bool keeps_step = stmt->kind == IR_LOOP;
  for (int i = 0; i < stmt->other.count; ++i) keeps_step &= is_teams_own(s, stmt->other.items[i]);
  if (stmt->kind == IR_LOOP && !keeps_step) {
    pnt_block_append(s->ctx, &stmt->body, stmt->other);
    stmt->other = (ir_block){0};
  }
  stmt->body = pnt_lift_spine(s, &stmt->body, mask);
  if (!keeps_step) stmt->other = pnt_lift_spine(s, &stmt->other, mask);
  pnt_push(s->ctx, s->out, stmt);
}

static void lift_stmt(pnt_splitter *s, ir_stmt *stmt, const split_mask *mask) {
  if (pnt_collective_of(stmt) >= 0) {
    stmt->value = pnt_lift_collective(s, stmt, mask);
    if (!stmt->value || stmt->kind == IR_EVAL) return;
  }
  if (is_teams_own(s, stmt)) pnt_team_run(s, stmt);
  else if (!pnt_is_spine(stmt)) pnt_threads_run(s, mask, stmt);
  else if (stmt->kind == IR_BLOCK) lift_block(s, &stmt->body, mask);
  else if (pnt_map_get(&s->divergent, stmt)) lift_divergent(s, stmt, mask);
  else lift_uniform(s, stmt, mask);
}

static void lift_block(pnt_splitter *s, const ir_block *block, const split_mask *mask) {
  int in_scope = s->addressed.count;
  for (int i = 0; i < block->count; ++i) lift_stmt(s, block->items[i], mask);
  s->addressed.count = in_scope;
}
