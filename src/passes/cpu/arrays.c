/* Gives each scratch array a pointer into its arena, and turns its elements into subscripts of that. */
#include "passes/cpu/cpu.h"

#include "passes/access.h"

typedef struct placer {
  pnt_lowering *lowering;
  ir_expr **pointers; /* for each array, once it is used */
  ir_block declarations;
  const ir_nest *nest;
} placer;

static ir_expr *pointer_to(placer *p, int number) {
  if (p->pointers[number]) return p->pointers[number];
  pnt_lowering *lowering = p->lowering;
  pnt_ctx *ctx = lowering->ctx;
  const ir_array *array = &lowering->region->arrays.items[number];
  int level = lowering->key[pnt_word_of_array(number, IR_ARRAY_HOME)] == IR_HOME_LEVEL1;
  ir_expr *start = pnt_expr_binary(ctx, IR_ADD, pnt_expr_var(ctx, lowering->module->level[level]),
                                   pnt_lowering_word(lowering, pnt_word_of_array(number, IR_ARRAY_OFFSET)));
  ir_expr *pointer = pnt_block_let(ctx, &p->declarations, array->name,
                                   pnt_expr_cast(ctx, pnt_type_pointer(ctx, array->element), start));
  pnt_map_set(ctx, &pnt_cpu_of(lowering)->arrays, pointer->var, (void *)array);
  return p->pointers[number] = pointer;
}

static ir_expr *place_element(pnt_ctx *ctx, ir_expr *expr, void *data) {
  placer *p = data;
  if (expr->kind != IR_ELEMENT) return expr;
  ir_array_kind kind = p->lowering->region->arrays.items[expr->array].kind;
  ir_expr *copy = kind == IR_ARRAY_SHARED ? NULL : pnt_expr_int(ctx, 0);
  if (kind == IR_ARRAY_EXCLUSIVE && p->nest) copy = pnt_exclusive_copy(p->lowering, p->nest);
  return pnt_expr_index(ctx, pointer_to(p, expr->array), pnt_element_position(p->lowering, expr, copy));
}

static void place_block(placer *p, const ir_block *block) {
  pnt_ctx *ctx = p->lowering->ctx;
  for (int i = 0; i < block->count; ++i) {
    ir_stmt *stmt = block->items[i];
    ir_expr **slots[IR_MAX_SLOTS];
    int count = pnt_stmt_slots(stmt, slots);
    for (int slot = 0; slot < count; ++slot) *slots[slot] = pnt_expr_rewrite(ctx, *slots[slot], place_element, p);
    const ir_nest *outer = p->nest;
    if (pnt_stmt_is_nest(stmt, IR_INNER)) p->nest = &stmt->nest;
    for (int r = 0; stmt->marks && r < stmt->marks->reductions.count; ++r)
      place_block(p, &stmt->marks->reductions.items[r].combine);
    place_block(p, &stmt->body);
    place_block(p, &stmt->other);
    p->nest = outer;
  }
}

void pnt_cpu_place_arrays(pnt_lowering *lowering) {
  placer p = {.lowering = lowering,
              .pointers = pnt_new_array(lowering->ctx, ir_expr *, lowering->region->arrays.count)};
  place_block(&p, &lowering->module->body);
  pnt_cpu_surround(lowering, p.declarations, (ir_block){0});
}
