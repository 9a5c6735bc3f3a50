/* A worker adds up what its teams add atomically to the first elements of a buffer, and hands in the sums at the end.
 * Nothing can tell, provided that the kernel only adds to the buffer and never looks at it. Floats would be
 * reassociated, so they need fast maths. */
#include "passes/cpu/analysis.h"

#include "passes/facts.h"

enum { MAX_MERGED = 1024, MAX_BUFFERS = 4 };

typedef struct merger {
  pnt_lowering *lowering;
  pnt_ctx *ctx;
  ir_var *buffer;
  const ir_type *type; /* of the sums: unsigned, so that they wrap as atomics do */
  int64_t count;
  ir_expr *sums;
  pnt_facts facts;
} merger;

/* The subscript, if the statement only adds to buffer[subscript]. */
static ir_expr *subscript_of(const merger *m, const ir_stmt *stmt) {
  if (stmt->kind != IR_EVAL || !pnt_stmt_effect(stmt)) return NULL;
  if (stmt->value->builtin != IR_ATOMIC_ADD && stmt->value->builtin != IR_ATOMIC_SUB) return NULL;
  ir_expr *pointer = stmt->value->args[0], *place = pnt_expr_deref(m->ctx, pointer);
  if (pointer->kind == IR_BINARY && pointer->op == IR_ADD)
    place = pnt_expr_index(m->ctx, pointer->args[0], pointer->args[1]);
  bool is_direct = place->kind == IR_INDEX && place->args[0]->kind == IR_VAR && place->args[0]->var == m->buffer;
  return is_direct ? place->args[1] : NULL;
}

static bool is_only_added_to(const merger *m, const cpu_accesses *all) {
  ir_expr *element = pnt_expr_deref(m->ctx, pnt_expr_var(m->ctx, m->buffer));
  bool is_added_to = false;
  for (int i = 0; i < all->count; ++i) {
    const cpu_access *access = &all->items[i];
    if (!pnt_may_alias(m->lowering, element, access->place)) continue;
    if (access->access != IR_UPDATE || !subscript_of(m, access->stmt)) return false;
    is_added_to = true;
  }
  return is_added_to;
}

static void count_elements(merger *m, const ir_block *block) {
  int mark = pnt_facts_mark(&m->facts);
  for (int i = 0; i < block->count; ++i) {
    const ir_stmt *stmt = block->items[i];
    ir_expr *subscript = subscript_of(m, stmt);
    int64_t high = subscript ? pnt_facts_interval(&m->facts, subscript).high : -1;
    if (high >= m->count) m->count = high < MAX_MERGED ? high + 1 : MAX_MERGED;
    pnt_facts_enter(&m->facts, stmt);
    count_elements(m, &stmt->body);
    count_elements(m, &stmt->other);
  }
  pnt_facts_restore(&m->facts, mark);
}

static void redirect(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  const merger *m = data;
  ir_expr *subscript = subscript_of(m, stmt);
  if (subscript) {
    ir_expr *sum = pnt_expr_index(ctx, m->sums, subscript);
    ir_expr *next =
        pnt_expr_binary(ctx, stmt->value->builtin == IR_ATOMIC_ADD ? IR_ADD : IR_SUB, sum, stmt->value->args[1]);
    ir_expr *is_merged = pnt_expr_binary(ctx, IR_LT, pnt_expr_cast(ctx, pnt_type_scalar(IR_U64), subscript),
                                         pnt_expr_long(ctx, m->count));
    ir_stmt *choice = pnt_stmt_if(ctx, is_merged, pnt_block_of(ctx, pnt_stmt_assign(ctx, sum, next)));
    choice->other = pnt_block_of(ctx, stmt);
    stmt = choice;
  }
  pnt_push(ctx, out, stmt);
}

static ir_stmt *hand_in(const merger *m) {
  pnt_ctx *ctx = m->ctx;
  ir_expr *index = pnt_expr_var(ctx, pnt_var_new(ctx, "i", pnt_type_scalar(IR_I32), m->buffer->loc));
  ir_expr *sum = pnt_expr_index(ctx, m->sums, index),
          *element = pnt_expr_index(ctx, pnt_expr_var(ctx, m->buffer), index);
  ir_expr *call =
      pnt_expr_builtin(ctx, IR_ATOMIC_ADD, element->type, 2, (ir_expr *[]){pnt_expr_address(ctx, element), sum});
  /* An element that nothing was added to may not exist. */
  ir_stmt *add = pnt_stmt_if(ctx, sum, pnt_block_of(ctx, pnt_stmt_eval(ctx, call)));
  return pnt_stmt_for(ctx, index->var, pnt_expr_int(ctx, 0), pnt_expr_int(ctx, (int)m->count), pnt_expr_int(ctx, 1),
                      pnt_block_of(ctx, add));
}

void pnt_cpu_merge_atomics(pnt_lowering *lowering) {
  pnt_ctx *ctx = lowering->ctx;
  ir_block *body = &pnt_cpu_teams(lowering)->body;
  pnt_mark_uses(&lowering->module->body);
  cpu_accesses all = pnt_memory_accesses(ctx, body);
  for (int i = 0, merged = 0; i < lowering->module->params.count && merged < MAX_BUFFERS; ++i) {
    const ir_module_param *param = &lowering->module->params.items[i];
    const ir_type *type = param->binding == IR_BIND_BUFFER ? param->var->type->base : NULL;
    if (!type || type->kind < IR_I32 || type->kind > (lowering->options->fast_math ? IR_F64 : IR_U64)) continue;
    merger m = {lowering, ctx, param->var, pnt_type_scalar(type->kind + pnt_type_is_signed(type)),
                .facts = {.ctx = ctx}};
    if (is_only_added_to(&m, &all)) count_elements(&m, body);
    if (m.count == 0) continue;
    ir_var *sums = pnt_var_new(ctx, pnt_format(ctx, "%s_sums", m.buffer->name), pnt_type_array(ctx, m.type, m.count),
                               m.buffer->loc);
    m.sums = pnt_expr_var(ctx, sums);
    pnt_block_expand(ctx, body, redirect, &m);
    pnt_cpu_surround(
        lowering, pnt_block_of(ctx, pnt_stmt_declare(ctx, sums, pnt_expr_new(ctx, IR_AGGREGATE, sums->type, 0, NULL))),
        pnt_block_of(ctx, hand_in(&m)));
    ++merged;
  }
}
