/* Finds what all threads of a block do alike, so that the team can do it once.
 *
 * Every variable starts as uniform, and the spine is walked until no more turn out to vary. A variable varies if a
 * statement that the team cannot run writes it, or if only some of the threads that have it make an assignment. So
 * within a branch that only some threads take, the variables of that branch can still be uniform.
 *
 * A read of memory at a uniform address is uniform in a kernel without races. But it ends a nest, and where no thread
 * may come to it, it needs a vote first. So it is the team's only if the spine's course depends on it. */
#include "passes/split/splitter.h"

#include "passes/normalize.h"
#include "passes/normalize/query.h"

typedef struct analysis {
  pnt_splitter *splitter;
  pnt_ctx *ctx;
  pnt_map varying, wanted;
  pnt_map depths; /* each variable of the spine, to the depth of its declaration */
  bool is_changed, has_divergent_loop;
} analysis;

/* `depth` counts the divergent statements around a point. */
typedef struct position {
  int depth, loop_depth;
  const ir_stmt *loop;
} position;

static void add(analysis *a, pnt_map *set, const void *key) {
  if (pnt_map_get(set, key)) return;
  pnt_map_set(a->ctx, set, key, a);
  a->is_changed = true;
}

static ir_var *written_by(const ir_stmt *stmt) {
  const ir_expr *root = stmt->target ? pnt_expr_root(stmt->target) : NULL;
  return root && root->kind == IR_VAR ? root->var : stmt->var;
}

/* ---- What the course of the spine depends on ---- */

static bool want(ir_expr *expr, void *data) {
  analysis *a = data;
  if (expr->kind == IR_VAR) add(a, &a->wanted, expr->var);
  return true;
}

typedef struct want_search {
  const analysis *analysis;
  bool found;
} want_search;

static bool find_wanted(ir_stmt *stmt, void *data) {
  want_search *search = data;
  search->found |= written_by(stmt) && pnt_map_get(&search->analysis->wanted, written_by(stmt));
  return !search->found;
}

static bool writes_wanted(const analysis *a, ir_stmt *stmt) {
  want_search search = {a, false};
  pnt_block_visit(&(ir_block){&stmt, 1, 1}, find_wanted, &search);
  return search.found;
}

static void spread_wants(analysis *a, const ir_block *block) {
  for (int i = block->count - 1; i >= 0; --i) {
    ir_stmt *stmt = block->items[i];
    if (!pnt_is_spine(stmt)) {
      if (writes_wanted(a, stmt)) pnt_block_visit_exprs(&(ir_block){&stmt, 1, 1}, want, a);
    } else if (pnt_collective_of(stmt) < 0) {
      ir_expr **slots[IR_MAX_SLOTS];
      int count = pnt_stmt_slots(stmt, slots);
      for (int slot = 0; slot < count; ++slot) pnt_expr_visit(*slots[slot], want, a);
      spread_wants(a, &stmt->other);
      spread_wants(a, &stmt->body);
    }
  }
}

/* ---- What varies ---- */

typedef struct inspection {
  const analysis *analysis;
  int depth;
  bool is_uniform;
} inspection;

static bool varies(const analysis *a, const ir_var *var) {
  return pnt_map_get(&a->varying, var) || (var->storage == IR_LOCAL && (var->is_addressed || var->type->is_volatile));
}

static bool inspect_expr(ir_expr *expr, void *data) {
  inspection *i = data;
  if (expr->kind == IR_VAR ? varies(i->analysis, expr->var) : expr->type->is_volatile) i->is_uniform = false;
  return i->is_uniform;
}

static bool may_write(const analysis *a, const ir_var *var, int depth) {
  const int *home = var ? pnt_map_get(&a->depths, var) : NULL;
  return var && var->storage == IR_LOCAL && !varies(a, var) && (!home || *home == depth);
}

/* The checker must see each thread make its own reads. */
static bool has_uniform_slots(const analysis *a, ir_stmt *stmt) {
  inspection i = {.analysis = a, .is_uniform = true};
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int slot = 0; slot < count; ++slot) {
    pnt_expr_visit(*slots[slot], inspect_expr, &i);
    if (a->splitter->options->is_checked && pnt_expr_reads_memory(a->ctx, *slots[slot])) return false;
  }
  return i.is_uniform;
}

static bool inspect_stmt(ir_stmt *stmt, void *data) {
  inspection *i = data;
  bool writes = stmt->var || stmt->target;
  i->is_uniform = i->is_uniform && !pnt_stmt_effect(stmt) && has_uniform_slots(i->analysis, stmt) &&
                  (!writes || may_write(i->analysis, written_by(stmt), i->depth));
  return i->is_uniform;
}

static bool is_teams_own(const analysis *a, ir_stmt *stmt, int depth) {
  inspection i = {a, depth, true};
  pnt_block_visit(&(ir_block){&stmt, 1, 1}, inspect_stmt, &i);
  if (!i.is_uniform) return false;
  bool is_dear = depth > 0 ? pnt_holds_risk(a->ctx, stmt) : pnt_stmt_touches_memory(a->ctx, stmt);
  return !is_dear || writes_wanted(a, stmt);
}

static bool vary_written(ir_stmt *stmt, void *data) {
  analysis *a = data;
  if (written_by(stmt) && written_by(stmt)->storage == IR_LOCAL) add(a, &a->varying, written_by(stmt));
  return true;
}

static void note_depth(analysis *a, const ir_var *var, int depth) {
  int *kept = pnt_map_get(&a->depths, var);
  if (!kept) pnt_map_set(a->ctx, &a->depths, var, kept = pnt_new(a->ctx, int));
  a->is_changed |= *kept != depth;
  *kept = depth;
}

static void walk(analysis *a, const ir_block *block, position at);

static void walk_spine(analysis *a, ir_stmt *stmt, position at) {
  pnt_map *divergent = &a->splitter->divergent;
  if (stmt->kind == IR_BREAK && at.depth > at.loop_depth) add(a, divergent, at.loop);
  if (!has_uniform_slots(a, stmt)) add(a, divergent, stmt);
  bool is_divergent = pnt_map_get(divergent, stmt);
  at.depth += is_divergent;
  if (stmt->marks) at = (position){at.depth, at.depth, stmt};
  if (stmt->var && is_divergent) add(a, &a->varying, stmt->var);
  a->has_divergent_loop |= stmt->marks && is_divergent;
  walk(a, &stmt->body, at);
  walk(a, &stmt->other, at);
}

static void walk(analysis *a, const ir_block *block, position at) {
  bool has_jumps = false;
  for (int i = 0; i < block->count; ++i)
    has_jumps |= !pnt_is_spine(block->items[i]) && pnt_block_contains(&(ir_block){&block->items[i], 1, 1}, IR_LABEL);
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    int collective = pnt_collective_of(stmt);
    if (collective < 0 && pnt_is_spine(stmt)) {
      walk_spine(a, stmt, at);
      continue;
    }
    if (stmt->kind == IR_DECLARE) note_depth(a, stmt->var, at.depth);
    bool is_uniform = collective < 0 ? !has_jumps && is_teams_own(a, stmt, at.depth)
                                     : (collective == IR_SYNC_COUNT || collective == IR_ANY) &&
                                           may_write(a, written_by(stmt), at.depth);
    pnt_map_set(a->ctx, &a->splitter->teams_own, stmt, is_uniform ? a : NULL);
    if (!is_uniform) pnt_block_visit(&(ir_block){&stmt, 1, 1}, vary_written, a);
  }
}

/* ---- Loops that threads leave at different times ---- */

static void replace_breaks(pnt_ctx *ctx, ir_block *block, ir_expr *running, ir_label *next) {
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    if (stmt->marks) continue;
    replace_breaks(ctx, &stmt->body, running, next);
    replace_breaks(ctx, &stmt->other, running, next);
    if (stmt->kind != IR_BREAK) continue;
    ir_block leave = pnt_block_of(ctx, pnt_stmt_assign(ctx, running, pnt_expr_int(ctx, 0)));
    pnt_push(ctx, &leave, pnt_stmt_jump(ctx, IR_GOTO, next));
    leave.items[1]->loc = stmt->loc;
    block->items[i] = pnt_stmt_block(ctx, leave);
  }
}

static void stop_counting(pnt_ctx *ctx, ir_stmt *loop, ir_block *out) {
  ir_range range = loop->range;
  ir_expr *index = pnt_expr_var(ctx, loop->var);
  ir_op move = range.compare == IR_LT || range.compare == IR_LE ? IR_ADD : IR_SUB;
  pnt_push(ctx, out, pnt_stmt_declare(ctx, loop->var, range.begin));
  loop->value = pnt_expr_binary(ctx, range.compare, index, pnt_block_let(ctx, out, "end", range.end));
  ir_expr *moved = pnt_expr_binary(ctx, move, index, pnt_block_let(ctx, out, "step", range.step));
  loop->other = pnt_block_of(ctx, pnt_stmt_assign(ctx, index, moved));
  loop->kind = IR_LOOP;
  loop->var = NULL;
}

/* The block goes round for as long as any thread does:
 *     running = 1; for (;;) { running = running && test; if (!any(running)) break; if (running) { body; step; } } */
static void keep_together(pnt_ctx *ctx, ir_stmt *loop, ir_block *out, void *divergent) {
  if (!loop->marks || !pnt_map_get(divergent, loop)) {
    pnt_push(ctx, out, loop);
    return;
  }
  if (loop->kind == IR_FOR) stop_counting(ctx, loop, out);
  ir_expr *running = pnt_block_let(ctx, out, "running", pnt_expr_at(ctx, pnt_expr_int(ctx, 1), loop->loc));
  ir_expr *runs = pnt_expr_at(ctx, pnt_expr_cast(ctx, pnt_type_scalar(IR_BOOL), running), loop->loc);
  ir_label *next = pnt_label_new(ctx, "left");
  replace_breaks(ctx, &loop->body, running, next);
  pnt_block_append(ctx, &loop->body, loop->other);
  ir_block trip = pnt_block_of(ctx, pnt_stmt_block(ctx, loop->body)), round = {0};
  pnt_push(ctx, &trip, pnt_stmt_jump(ctx, IR_LABEL, next));
  pnt_structure_jumps(ctx, &trip);

  if (loop->value)
    pnt_push(ctx, &round, pnt_stmt_assign(ctx, running, pnt_expr_binary(ctx, IR_LOGICAL_AND, runs, loop->value)));
  ir_expr *any = pnt_block_let(ctx, &round, "any", pnt_expr_builtin(ctx, IR_ANY, running->type, 1, &runs));
  ir_block leave = pnt_block_of(ctx, pnt_stmt_new(ctx, IR_BREAK, loop->loc));
  pnt_push(ctx, &round, pnt_stmt_if(ctx, pnt_expr_unary(ctx, IR_NOT, any), leave));
  pnt_push(ctx, &round, pnt_stmt_if(ctx, runs, trip));
  loop->value = NULL;
  loop->body = round;
  loop->other = (ir_block){0};
  pnt_push(ctx, out, loop);
}

/* ---- The whole ---- */

/* Gives whether a loop is divergent. */
static bool analyse(pnt_splitter *s, const ir_block *body) {
  analysis a = {.splitter = s, .ctx = s->ctx};
  s->divergent = s->teams_own = (pnt_map){0};
  pnt_check_spine_jumps(s->ctx, body);
  pnt_stop_on_errors(s->ctx);
  pnt_mark_uses(body);
  for (int axis = 0; axis < s->depth; ++axis) add(&a, &a.varying, s->index[axis]);
  while (a.is_changed) {
    a.is_changed = false;
    spread_wants(&a, body);
  }
  do {
    a.is_changed = false;
    walk(&a, body, (position){0});
  } while (a.is_changed);
  return a.has_divergent_loop;
}

void pnt_find_uniform(pnt_splitter *s, ir_block *body) {
  while (analyse(s, body)) pnt_block_expand(s->ctx, body, keep_together, &s->divergent);
}
