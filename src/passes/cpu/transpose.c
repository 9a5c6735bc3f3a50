/* For two thread loops in which some accesses run along the outer one. If more do so than along the inner one, the
 * loops change places. Otherwise the threads go in square blocks: such an access is made in whole vectors, and
 * transposed in registers to or from a small buffer that the threads use in its place. */
#include "passes/cpu/analysis.h"
#include "passes/cpu/vector.h"

enum { MAX_CROSSINGS = 4, MAX_BLOCKED_SIZE = 300 };

typedef struct pair {
  pnt_lowering *lowering;
  pnt_ctx *ctx;
  ir_stmt *outer, *inner;
  cpu_scope scope;
  cpu_accesses all, crossings; /* the latter with resolved places */
  ir_exprs originals;          /* their places as they stand in the body */
  int side;
} pair;

static bool is_alone(const pair *p, const cpu_access *access) {
  for (int i = 0; i < p->all.count; ++i) {
    const cpu_access *other = &p->all.items[i];
    bool conflicts = other != access && (access->access != IR_READ || other->access != IR_READ);
    if (conflicts && pnt_may_alias(p->lowering, access->place, other->place)) return false;
  }
  return true;
}

static void consider(pair *p, const cpu_access *access, ir_expr *place) {
  pnt_ctx *ctx = p->ctx;
  ir_expr *address = pnt_expr_address(ctx, place);
  int64_t bytes = pnt_type_bytes(place->type);
  if (!pnt_type_is_number(place->type) || bytes < 4 || access->access == IR_UPDATE ||
      !pnt_scope_is_regular(&p->scope, address) ||
      !pnt_block_always_makes(&p->inner->body, access->stmt, access->place) || !is_alone(p, access) ||
      p->crossings.count == MAX_CROSSINGS)
    return;
  bool cannot_wrap = pnt_spread_slope(pnt_find_spread(ctx, p->outer->var, &(ir_block){0}), address, true) ||
                     (pnt_scratch_of(p->lowering, place) && !p->lowering->key[IR_WORD_WIDE]);
  if (!cannot_wrap) return;
  pnt_push(ctx, &p->crossings, (cpu_access){place, access->access, access->stmt});
  pnt_push(ctx, &p->originals, access->place);
  if (p->side > p->lowering->target->vector_bytes / bytes) p->side = (int)(p->lowering->target->vector_bytes / bytes);
}

/* Gives how many more accesses would be whole vectors with the loops the other way round. */
static int survey(pair *p) {
  pnt_ctx *ctx = p->ctx;
  int balance = 0;
  p->all = pnt_memory_accesses(ctx, &p->inner->body);
  for (int i = 0; i < p->all.count; ++i) {
    ir_expr *place = pnt_scope_resolve(&p->scope, p->all.items[i].place);
    bool along_inner = pnt_place_is_contiguous(ctx, place, p->inner->var),
         along_outer = pnt_place_is_contiguous(ctx, place, p->outer->var);
    if (along_inner && !along_outer && pnt_expr_mentions(place, p->outer->var)) --balance;
    if (along_inner || !along_outer || !pnt_expr_mentions(place, p->inner->var)) continue;
    ++balance;
    consider(p, &p->all.items[i], place);
  }
  return balance;
}

/* Each round swaps one bit of the row's number with the same bit of the lane's. */
static void transpose_rows(pnt_ctx *ctx, ir_block *out, ir_expr **rows, int side) {
  for (int bit = side / 2; bit > 0; bit /= 2) {
    int low[PNT_MAX_LANES], high[PNT_MAX_LANES];
    for (int lane = 0; lane < side; ++lane) {
      low[lane] = lane & bit ? side + lane - bit : lane;
      high[lane] = low[lane] + bit;
    }
    for (int row = 0; row < side; ++row) {
      if (row & bit) continue;
      ir_expr *a = rows[row], *b = rows[row + bit];
      rows[row] = pnt_block_let(ctx, out, "row", pnt_vector_permute(ctx, a, b, low));
      rows[row + bit] = pnt_block_let(ctx, out, "row", pnt_vector_permute(ctx, a, b, high));
    }
  }
}

static void move_block(const pair *p, const cpu_access *access, ir_expr *buffer, ir_expr *y, ir_expr *x,
                       ir_block *out) {
  pnt_ctx *ctx = p->ctx;
  ir_expr *rows[PNT_MAX_LANES] = {0}, *ends[2][PNT_MAX_LANES],
          *place = pnt_expr_replace(ctx, access->place, p->outer->var, y);
  bool loads = access->access == IR_READ;
  for (int i = 0; i < p->side; ++i) {
    ir_expr *column = pnt_expr_binary(ctx, IR_ADD, x, pnt_expr_int(ctx, i));
    ends[!loads][i] = pnt_vector_at(ctx, pnt_expr_replace(ctx, place, p->inner->var, column), p->side);
    ends[loads][i] = pnt_vector_at(ctx, pnt_expr_index(ctx, buffer, pnt_expr_int(ctx, i * p->side)), p->side);
    rows[i] = pnt_block_let(ctx, out, "row", ends[0][i]);
  }
  transpose_rows(ctx, out, rows, p->side);
  for (int i = 0; i < p->side; ++i) pnt_push(ctx, out, pnt_stmt_assign(ctx, ends[1][i], rows[i]));
}

static ir_expr *index_like(pnt_ctx *ctx, const ir_stmt *loop, const char *suffix) {
  return pnt_expr_var(ctx,
                      pnt_var_new(ctx, pnt_format(ctx, "%s%s", loop->var->name, suffix), loop->var->type, loop->loc));
}

static ir_stmt *ordered_loop(const pair *p, ir_expr *index, ir_expr *begin, ir_expr *end, int step, ir_block body) {
  ir_stmt *loop = pnt_loop_like(p->ctx, p->outer, index->var, begin, end, body);
  loop->range.step = pnt_expr_constant(p->ctx, index->type, step);
  loop->marks->simd = false;
  return loop;
}

static ir_block one_block(pair *p, ir_expr *y, ir_expr *x) {
  pnt_ctx *ctx = p->ctx;
  ir_expr *row = index_like(ctx, p->outer, ""), *lane = index_like(ctx, p->inner, ""),
          *side = pnt_expr_int(ctx, p->side), *zero = pnt_expr_int(ctx, 0);
  ir_block out = {0}, after = {0};
  pnt_map with = {0}, values = {0};
  for (int i = 0; i < p->crossings.count; ++i) {
    const cpu_access *access = &p->crossings.items[i];
    ir_var *storage = pnt_var_new(
        ctx, "block_storage",
        pnt_type_array(ctx, pnt_type_scalar(access->place->type->kind), (int64_t)p->side * p->side), p->outer->loc);
    storage->align = 64;
    storage->is_addressed = true;
    pnt_push(ctx, &out, pnt_stmt_declare(ctx, storage, NULL));
    ir_expr *buffer =
        pnt_block_let(ctx, &out, "block", pnt_expr_address(ctx, pnt_expr_index(ctx, pnt_expr_var(ctx, storage), zero)));
    move_block(p, access, buffer, y, x, access->access == IR_READ ? &out : &after);
    pnt_map_set(
        ctx, &with, p->originals.items[i],
        pnt_expr_index(ctx, buffer, pnt_expr_binary(ctx, IR_ADD, pnt_expr_binary(ctx, IR_MUL, row, side), lane)));
  }
  pnt_block_replace_nodes(ctx, &p->inner->body, &with);
  pnt_map_set(ctx, &values, p->outer->var, pnt_expr_binary(ctx, IR_ADD, y, row));
  pnt_map_set(ctx, &values, p->inner->var, pnt_expr_binary(ctx, IR_ADD, x, lane));
  ir_stmt *lanes = pnt_loop_like(ctx, p->inner, lane->var, zero, side, pnt_block_clone(ctx, &p->inner->body, &values));
  ir_stmt *rows = ordered_loop(p, row, zero, side, 1, pnt_block_of(ctx, lanes));
  rows->marks->unroll = -1;
  pnt_push(ctx, &out, rows);
  pnt_block_append(ctx, &out, after);
  return out;
}

/* The threads to the right of the whole blocks, and below them. */
static ir_stmt *margin(const pair *p, ir_expr *whole_rows, ir_expr *whole_columns) {
  pnt_ctx *ctx = p->ctx;
  ir_stmt *rest = pnt_stmt_copy(ctx, p->outer), *columns = rest->body.items[0];
  ir_expr *is_beside = pnt_expr_binary(ctx, IR_LT, pnt_expr_var(ctx, rest->var), whole_rows);
  columns->range.begin = pnt_expr_select(ctx, is_beside, whole_columns, columns->range.begin);
  columns->marks->simd = false;
  ir_block block = pnt_block_of(ctx, rest);
  pnt_mark_rare(&block);
  return pnt_stmt_if(ctx,
                     pnt_expr_binary(ctx, IR_LOGICAL_OR, pnt_expr_binary(ctx, IR_LT, whole_rows, p->outer->range.end),
                                     pnt_expr_binary(ctx, IR_LT, whole_columns, p->inner->range.end)),
                     block);
}

static void append_blocks(pair *p, ir_block *out) {
  pnt_ctx *ctx = p->ctx;
  ir_expr *whole_rows = pnt_end_of_groups(ctx, out, p->outer, p->side),
          *whole_columns = pnt_end_of_groups(ctx, out, p->inner, p->side);
  ir_stmt *rest = margin(p, whole_rows, whole_columns);
  ir_expr *y = index_like(ctx, p->outer, "_block"), *x = index_like(ctx, p->inner, "_block");
  ir_stmt *across = ordered_loop(p, x, p->inner->range.begin, whole_columns, p->side, one_block(p, y, x));
  across->marks->unroll = 1;
  ir_stmt *down = ordered_loop(p, y, p->outer->range.begin, whole_rows, p->side, pnt_block_of(ctx, across));
  down->marks->unroll = 1;
  pnt_push(ctx, out, down);
  if (!pnt_expr_is_int(rest->value, 0)) pnt_push(ctx, out, rest);
}

static bool is_pair(pair *p) {
  p->inner = pnt_is_thread_loop(p->outer) && p->outer->marks->simd ? pnt_only_loop(p->ctx, p->outer) : NULL;
  if (!p->inner || !p->inner->marks->simd || p->outer->marks->is_rare || p->inner->marks->is_rare ||
      pnt_block_jumps(&p->inner->body) || pnt_block_has_thread_loops(&p->inner->body) ||
      p->inner->marks->reductions.count != p->outer->marks->reductions.count)
    return false;
  p->scope = pnt_scope_of(p->ctx, p->outer);
  return pnt_scope_is_invariant(&p->scope, p->inner->range.begin) &&
         pnt_scope_is_invariant(&p->scope, p->inner->range.end);
}

static void expand_pair(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  pair p = {.lowering = data, .ctx = ctx, .outer = stmt, .side = PNT_MAX_LANES};
  int balance = is_pair(&p) ? survey(&p) : 0;
  if (balance > 0 || p.crossings.count > 0) {
    pnt_inline_declarations(ctx, stmt);
    p = (pair){.lowering = data, .ctx = ctx, .outer = stmt, .inner = p.inner, .scope = p.scope, .side = PNT_MAX_LANES};
    survey(&p);
    int64_t rows = pnt_constant_trips(p.outer), columns = pnt_constant_trips(p.inner);
    while (p.side > 1 && ((rows >= 0 && rows < p.side) || (columns >= 0 && columns < p.side))) p.side /= 2;
  }
  if (balance > 0) {
    p.outer->body = p.inner->body;
    p.inner->body = pnt_block_of(ctx, p.outer);
    pnt_push(ctx, out, p.inner);
  } else if (p.crossings.count > 0 && p.side >= 4 && !pnt_block_has_loops(&p.inner->body) &&
             pnt_block_size(&p.inner->body) <= MAX_BLOCKED_SIZE) {
    append_blocks(&p, out);
  } else {
    pnt_push(ctx, out, stmt);
  }
}

void pnt_cpu_transpose_blocks(pnt_lowering *lowering) {
  pnt_mark_uses(&lowering->module->body);
  pnt_block_expand(lowering->ctx, &lowering->module->body, expand_pair, lowering);
}
