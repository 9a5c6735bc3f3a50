/* Barriers, shuffles and votes. Each ends a nest, since the end of a nest is where threads meet.
 *
 * A shuffle or vote is made by every thread of the padded row, whatever its mask; those outside the mask offer 0. On a
 * device with warps it is then the hardware's own, on exclusives that stay in registers. Elsewhere the values pass
 * through a shared array. */
#include "passes/split/splitter.h"

#include "passes/summary/steps.h"

static ir_expr *rank_of(const pnt_splitter *s) { return pnt_expr_var(s->ctx, s->index[0]); }

static bool has_hardware(const pnt_splitter *s) { return s->options->has_warps && !s->options->is_checked; }

/* ---- Barriers ---- */

/* For the checker no other nest orders anything. */
static void add_ordering_nest(pnt_splitter *s, pnt_loc loc) {
  pnt_threads_block(s, NULL, loc);
  s->open->marks.no_barrier = false;
  s->open->is_barrier = true;
  pnt_close_nest(s);
}

/* If any thread has come to the barrier, so must all that have not returned. */
static void add_checked_barrier(pnt_splitter *s, const split_mask *mask, pnt_loc loc) {
  pnt_ctx *ctx = s->ctx;
  ir_expr *one = pnt_expr_at(ctx, pnt_expr_int(ctx, 1), loc);
  ir_expr *is_excused = pnt_threads_offer(s, mask, "waits", one), *waiting = pnt_threads_sum(s, mask, one);
  if (s->returned) is_excused = pnt_expr_binary(ctx, IR_OR, is_excused, pnt_expr_var(ctx, s->returned));

  ir_stmt *reached = pnt_stmt_if(ctx, waiting, (ir_block){0});
  ir_block *around = s->out;
  pnt_push(ctx, around, reached);
  s->out = &reached->body;
  ir_expr *miss = pnt_expr_at(ctx, pnt_expr_builtin(ctx, IR_MISS_BARRIER, pnt_type_scalar(IR_VOID), 0, NULL), loc);
  pnt_threads_run(
      s, s->everyone,
      pnt_stmt_if(ctx, pnt_expr_unary(ctx, IR_NOT, is_excused), pnt_block_of(ctx, pnt_stmt_eval(ctx, miss))));
  pnt_close_nest(s);
  add_ordering_nest(s, loc);
  s->out = around;
}

static void add_barrier(pnt_splitter *s, const split_mask *mask, pnt_loc loc) {
  if (s->options->is_checked && mask != s->everyone) add_checked_barrier(s, mask, loc);
  pnt_close_nest(s);
  if (s->options->is_checked && mask == s->everyone) add_ordering_nest(s, loc);
}

/* ---- Warps ---- */

/* An array with an element for each thread. */
static ir_expr *new_slots(pnt_splitter *s, const ir_type *type, pnt_loc loc) {
  ir_var *slots = pnt_var_new(s->ctx, IR_BROADCAST_NAME, pnt_type_runtime_array(s->ctx, type, s->count[0]), loc);
  slots->storage = IR_SHARED;
  pnt_push(s->ctx, s->out, pnt_stmt_declare(s->ctx, slots, NULL));
  return pnt_expr_var(s->ctx, slots);
}

/* Closes the nest with each thread's value in its slot. */
static ir_expr *publish(pnt_splitter *s, ir_expr *offered, pnt_loc loc) {
  ir_expr *slots = new_slots(s, offered->type, loc);
  pnt_threads_run(s, NULL, pnt_stmt_assign(s->ctx, pnt_expr_index(s->ctx, slots, rank_of(s)), offered));
  pnt_close_nest(s);
  return slots;
}

static ir_expr *slot_of_lane(const pnt_splitter *s, ir_expr *slots, ir_expr *lane) {
  pnt_ctx *ctx = s->ctx;
  ir_expr *first = pnt_expr_binary(ctx, IR_AND, rank_of(s), pnt_expr_int(ctx, -s->options->warp));
  return pnt_expr_index(ctx, slots, pnt_expr_binary(ctx, IR_ADD, first, lane));
}

static ir_expr *shuffle(pnt_splitter *s, const ir_expr *call, const split_mask *mask) {
  pnt_ctx *ctx = s->ctx;
  ir_expr *lane = pnt_expr_binary(ctx, IR_AND, call->args[1], pnt_expr_int(ctx, s->options->warp - 1));
  ir_expr *sent = pnt_threads_offer(s, mask, IR_SHUFFLED_NAME, call->args[0]);
  if (!has_hardware(s)) {
    lane = pnt_threads_keep(s, mask, "source", lane);
    return slot_of_lane(s, publish(s, sent, call->loc), lane);
  }
  ir_expr *args[] = {sent, pnt_threads_offer(s, mask, "source", lane), pnt_expr_int(ctx, s->options->warp)};
  pnt_close_nest(s);
  return pnt_threads_let(s, NULL, "received", pnt_expr_builtin(ctx, IR_SHUFFLE, sent->type, 3, args));
}

/* The first lane of each warp gathers the bits of all. */
static ir_expr *gather_bits(pnt_splitter *s, ir_expr *vote, const ir_type *type, pnt_loc loc) {
  pnt_ctx *ctx = s->ctx;
  ir_expr *zero = pnt_expr_int(ctx, 0), *slots = publish(s, pnt_expr_cast(ctx, type, vote), loc);
  ir_var *lane = pnt_var_new(ctx, "lane", zero->type, loc);
  ir_block gather = {0};
  ir_expr *bits = pnt_block_let(ctx, &gather, "bits", pnt_expr_constant(ctx, type, 0)), *at = pnt_expr_var(ctx, lane);
  ir_expr *bit = pnt_expr_binary(ctx, IR_SHL, slot_of_lane(s, slots, at), at);
  ir_block add = pnt_block_of(ctx, pnt_stmt_assign(ctx, bits, pnt_expr_binary(ctx, IR_OR, bits, bit)));
  pnt_push(ctx, &gather, pnt_stmt_for(ctx, lane, zero, pnt_expr_int(ctx, s->options->warp), pnt_expr_int(ctx, 1), add));
  pnt_push(ctx, &gather, pnt_stmt_assign(ctx, slot_of_lane(s, slots, zero), bits));
  ir_expr *own_lane = pnt_expr_binary(ctx, IR_AND, rank_of(s), pnt_expr_int(ctx, s->options->warp - 1));
  pnt_threads_run(s, NULL, pnt_stmt_if(ctx, pnt_expr_binary(ctx, IR_EQ, own_lane, zero), gather));
  pnt_close_nest(s);
  return slot_of_lane(s, slots, zero);
}

static ir_expr *ballot(pnt_splitter *s, const ir_expr *call, const split_mask *mask) {
  pnt_ctx *ctx = s->ctx;
  const ir_type *bits = pnt_type_scalar(s->options->warp == 32 ? IR_U32 : IR_U64);
  ir_expr *vote = pnt_threads_offer(s, mask, "vote", pnt_expr_cast(ctx, pnt_type_scalar(IR_I32), call->args[0]));
  if (!has_hardware(s)) return pnt_expr_cast(ctx, call->type, gather_bits(s, vote, bits, call->loc));
  pnt_close_nest(s);
  ir_expr *all = pnt_threads_let(s, NULL, "votes", pnt_expr_builtin(ctx, IR_WARP_BALLOT, bits, 1, &vote));
  return pnt_expr_cast(ctx, call->type, all);
}

ir_expr *pnt_lift_collective(pnt_splitter *s, ir_stmt *stmt, const split_mask *mask) {
  ir_expr *call = stmt->value, *result = NULL;
  switch (pnt_collective_of(stmt)) {
  case IR_WARP_READ: return shuffle(s, call, mask);
  case IR_WARP_BALLOT: return ballot(s, call, mask);
  case IR_ANY:
  case IR_SYNC_COUNT:
    result = pnt_threads_sum(s, mask, pnt_expr_cast(s->ctx, call->type, call->args[0]));
    if (call->builtin == IR_SYNC_COUNT) add_barrier(s, mask, call->loc);
    return result;
  case IR_SYNC_THREADS: add_barrier(s, mask, call->loc); return NULL;
  case IR_SYNC_WARP:
    if (s->options->is_checked) pnt_threads_run(s, mask, pnt_stmt_eval(s->ctx, call));
    break;
  default: break;
  }
  pnt_close_nest(s);
  return NULL;
}
