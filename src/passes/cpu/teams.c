/* The loop over a worker's teams. Only the first team's indices take divisions; the others count on from them. */
#include "passes/cpu/cpu.h"

ir_stmt *pnt_cpu_teams(const pnt_lowering *lowering) {
  const ir_block *body = &lowering->module->body;
  for (int i = 0; i < body->count; ++i)
    if (body->items[i]->kind == IR_NEST) return body->items[i];
  pnt_ctx_bug(lowering->ctx, "the @outer nest is gone");
}

void pnt_cpu_surround(pnt_lowering *lowering, ir_block before, ir_block after) {
  pnt_ctx *ctx = lowering->ctx;
  ir_block *body = &lowering->module->body, out = {0};
  for (int i = 0; i < body->count; ++i) {
    if (body->items[i]->kind == IR_NEST) pnt_block_append(ctx, &out, before);
    pnt_push(ctx, &out, body->items[i]);
  }
  pnt_block_append(ctx, &out, after);
  *body = out;
}

static ir_block count_on(pnt_lowering *lowering, ir_expr *const *places, int axis, int depth) {
  pnt_ctx *ctx = lowering->ctx;
  ir_expr *place = places[axis];
  ir_block out =
      pnt_block_of(ctx, pnt_stmt_assign(ctx, place, pnt_expr_binary(ctx, IR_ADD, place, pnt_expr_int(ctx, 1))));
  if (axis == depth - 1) return out;
  ir_block carry = pnt_block_of(ctx, pnt_stmt_assign(ctx, place, pnt_expr_int(ctx, 0)));
  pnt_block_append(ctx, &carry, count_on(lowering, places, axis + 1, depth));
  ir_expr *is_past = pnt_expr_binary(ctx, IR_EQ, place, pnt_lowering_word(lowering, IR_WORD_TEAMS + axis));
  pnt_push(ctx, &out, pnt_stmt_if(ctx, is_past, carry));
  return out;
}

static void expand_teams(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  pnt_lowering *lowering = data;
  if (stmt->kind != IR_NEST) {
    pnt_push(ctx, out, stmt);
    return;
  }
  const ir_nest *nest = &stmt->nest;
  ir_var *team = pnt_var_new(ctx, "team", pnt_type_scalar(IR_I64), stmt->loc);
  ir_expr *begin = pnt_expr_var(ctx, lowering->module->begin), *rest = begin, *places[3] = {pnt_expr_var(ctx, team)};
  for (int axis = 0; nest->depth > 1 && axis < nest->depth; ++axis) {
    ir_expr *count = axis < nest->depth - 1 ? pnt_lowering_word(lowering, IR_WORD_TEAMS + axis) : NULL;
    places[axis] = pnt_block_let(ctx, out, pnt_format(ctx, "team_%c", 'x' + axis),
                                 count ? pnt_expr_binary(ctx, IR_MOD, rest, count) : rest);
    if (count) rest = pnt_expr_binary(ctx, IR_DIV, rest, count);
  }
  ir_block body = {0};
  for (int axis = 0; axis < nest->depth; ++axis)
    pnt_push(ctx, &body, pnt_stmt_declare(ctx, nest->index[axis], places[axis]));
  if (nest->depth > 1) pnt_block_append(ctx, &body, count_on(lowering, places, 0, nest->depth));
  pnt_block_append(ctx, &body, stmt->body);
  pnt_push(ctx, out,
           pnt_stmt_for(ctx, team, begin, pnt_expr_var(ctx, lowering->module->end), pnt_expr_int(ctx, 1), body));
}

void pnt_cpu_loop_teams(pnt_lowering *lowering) {
  pnt_block_expand(lowering->ctx, &lowering->module->body, expand_teams, lowering);
}
