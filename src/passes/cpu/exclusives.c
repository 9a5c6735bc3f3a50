/* Integer exclusives that hold an index, such as the element that a row of threads works on. Read from its array, such
 * a value could be anything in each thread, and every access through it would be a gather. Two passes show that it is
 * not: one puts a formula in its place, and the other keeps one copy for all the threads that agree on it. */
#include "passes/cpu/analysis.h"

enum { MAX_FORMULA = 40 };

typedef struct store {
  ir_stmt *stmt, *nest;
  bool repeats;
} store;

typedef struct survey {
  pnt_lowering *lowering;
  pnt_ctx *ctx;
  const ir_array *array;
  PNT_LIST(store) stores;
  ir_stmt *nest; /* the one being rewritten */
  ir_expr *formula;
  bool is_common[3]; /* by axis */
  ir_expr *kept;
} survey;

static bool holds_an_index(const ir_array *array) {
  return array->kind == IR_ARRAY_EXCLUSIVE && array->rank == 0 && !array->is_addressed &&
         pnt_type_is_integer(array->element) && !array->element->is_volatile;
}

/* Before arrays are placed or after. */
static bool names_it(const survey *s, const ir_expr *expr) {
  if (expr->kind == IR_ELEMENT) return &s->lowering->region->arrays.items[expr->array] == s->array;
  return expr->kind == IR_INDEX && expr->args[0]->kind == IR_VAR &&
         pnt_map_get(&pnt_cpu_of(s->lowering)->arrays, expr->args[0]->var) == s->array;
}

static void find_stores(survey *s, const ir_block *block, ir_stmt *nest, bool repeats) {
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    if (stmt->target && names_it(s, stmt->target)) pnt_push(s->ctx, &s->stores, (store){stmt, nest, repeats});
    bool is_nest = pnt_stmt_is_nest(stmt, IR_INNER), is_loop = stmt->marks && !is_nest;
    find_stores(s, &stmt->body, is_nest ? stmt : nest, repeats || is_loop);
    find_stores(s, &stmt->other, nest, repeats || is_loop);
  }
}

static void for_each_index(pnt_lowering *lowering, void (*improve)(survey *s, ir_block *team)) {
  for (int i = 0; i < lowering->region->arrays.count; ++i) {
    survey s = {.lowering = lowering, .ctx = lowering->ctx, .array = &lowering->region->arrays.items[i]};
    if (!holds_an_index(s.array)) continue;
    pnt_mark_uses(&lowering->module->body);
    ir_block *team = &pnt_cpu_teams(lowering)->body;
    find_stores(&s, team, NULL, false);
    if (s.stores.count > 0) improve(&s, team);
  }
}

/* ---- A formula ---- */

static bool is_index_of(const ir_nest *nest, const ir_var *var) {
  for (int axis = 0; axis < nest->depth; ++axis)
    if (nest->index[axis] == var) return true;
  return false;
}

static bool reads_only_indices(const survey *s, const ir_expr *expr, const ir_nest *nest) {
  if (expr->kind == IR_VAR)
    return expr->var->storage == IR_PARAM || is_index_of(nest, expr->var) ||
           is_index_of(&pnt_cpu_teams(s->lowering)->nest, expr->var);
  for (int i = 0; i < expr->count; ++i)
    if (!reads_only_indices(s, expr->args[i], nest)) return false;
  return true;
}

static ir_expr *formula_in(const survey *s, const ir_stmt *nest) {
  const ir_nest *home = &s->stores.items[0].nest->nest;
  pnt_map values = {0};
  for (int axis = 0; axis < home->depth; ++axis)
    pnt_map_set(s->ctx, &values, home->index[axis],
                pnt_expr_cast(s->ctx, home->index[axis]->type, pnt_expr_var(s->ctx, nest->nest.index[axis])));
  return pnt_expr_substitute(s->ctx, s->formula, &values);
}

static void drop_store(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  if (!stmt->target || !names_it(data, stmt->target)) pnt_push(ctx, out, stmt);
}

static ir_expr *read_formula(pnt_ctx *ctx, ir_expr *expr, void *data) {
  (void)ctx;
  const survey *s = data;
  return names_it(s, expr) ? formula_in(s, s->nest) : expr;
}

static bool recompute_in(ir_stmt *stmt, void *data) {
  survey *s = data;
  if (!pnt_stmt_is_nest(stmt, IR_INNER)) return true;
  s->nest = stmt;
  pnt_block_expand(s->ctx, &stmt->body, drop_store, s);
  pnt_block_rewrite_exprs(s->ctx, &stmt->body, read_formula, s);
  return false;
}

/* A thread reads only what it has stored, so if every store has one formula, that is what it reads. */
static void recompute(survey *s, ir_block *team) {
  for (int i = 0; i < s->stores.count; ++i) {
    const store *each = &s->stores.items[i];
    ir_expr *value = pnt_expr_resolve(s->ctx, each->stmt->value);
    if (i == 0) s->formula = value;
    if (!each->nest || !pnt_expr_is_stable(value) || pnt_expr_may_trap(value) || pnt_expr_size(value) > MAX_FORMULA ||
        !reads_only_indices(s, value, &each->nest->nest) || !pnt_expr_equal(value, formula_in(s, each->nest)))
      return;
  }
  pnt_block_visit(team, recompute_in, s);
}

void pnt_cpu_recompute_exclusives(pnt_lowering *lowering) { for_each_index(lowering, recompute); }

/* ---- One copy for the threads that agree ---- */

static ir_expr *first_copy(pnt_ctx *ctx, ir_expr *expr, void *data) {
  const survey *s = data;
  if (!names_it(s, expr)) return expr;
  for (int axis = 0; axis < s->nest->nest.depth; ++axis)
    if (s->is_common[axis]) expr = pnt_expr_replace(ctx, expr, s->nest->nest.index[axis], pnt_expr_int(ctx, 0));
  return expr;
}

static ir_expr *kept_copy(pnt_ctx *ctx, ir_expr *expr, void *data) {
  survey *s = data;
  if (!names_it(s, expr)) return expr;
  if (!s->kept) s->kept = pnt_block_let(ctx, &(ir_block){0}, s->array->name, expr);
  return s->kept;
}

/* A later nest reads it once, into a variable that analyses can see is fixed; before the nest, if that surely has
 * threads and they all agree. */
static void share_in(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  survey *s = data;
  if (pnt_stmt_is_nest(stmt, IR_INNER)) {
    s->nest = stmt;
    s->kept = NULL;
    pnt_block_rewrite_exprs(ctx, &stmt->body, first_copy, s);
    if (stmt != s->stores.items[0].nest) pnt_block_rewrite_exprs(ctx, &stmt->body, kept_copy, s);
    bool is_of_team = true;
    for (int axis = 0; axis < stmt->nest.depth; ++axis)
      is_of_team &= s->is_common[axis] && stmt->nest.count[axis]->kind == IR_INT && stmt->nest.count[axis]->integer > 0;
    ir_block body = {0};
    if (s->kept) pnt_push(ctx, is_of_team ? out : &body, pnt_stmt_declare(ctx, s->kept->var, s->kept->var->init));
    pnt_block_append(ctx, &body, stmt->body);
    stmt->body = body;
  }
  pnt_push(ctx, out, stmt);
}

/* Each thread stores at most once, so it does not matter which of those that agree did. */
static void share(survey *s, ir_block *team) {
  const store *only = &s->stores.items[0];
  const ir_stmt *nest = only->nest;
  if (s->stores.count > 1 || only->repeats || !nest || !nest->marks->simd || pnt_block_contains(team, IR_LABEL) ||
      pnt_block_contains(&nest->body, IR_NEST))
    return;
  for (int axis = 0; axis < nest->nest.depth; ++axis) {
    cpu_spread *spread = pnt_find_spread(s->ctx, nest->nest.index[axis], &nest->body);
    s->is_common[axis] = pnt_spread_is_uniform(spread, only->stmt->value);
    if (!s->is_common[axis]) break;
  }
  if (s->is_common[0]) pnt_block_expand(s->ctx, team, share_in, s);
}

void pnt_cpu_share_exclusives(pnt_lowering *lowering) { for_each_index(lowering, share); }
