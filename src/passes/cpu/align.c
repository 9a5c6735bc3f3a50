/* Reads a vector that straddles two aligned ones of a small scratch array as those two, and a permutation. The previous
 * nest has only just stored them, and a processor forwards a store only to a load that lies within it; the C compiler
 * can even keep them in registers. Each of the two holds an element that is wanted, so neither lies outside the arena's
 * lines. */
#include "passes/cpu/analysis.h"
#include "passes/cpu/vector.h"

enum { SMALL_ARRAY_BYTES = 4096 };

typedef struct aligner {
  pnt_lowering *lowering;
  cpu_scope team;
} aligner;

static bool is_multiple(const aligner *a, ir_term term, int lanes) {
  const ir_stmt *loop = term.atom->kind == IR_VAR ? pnt_map_get(&a->team.inner, term.atom->var) : NULL;
  if (term.factor % lanes == 0) return true;
  return loop && loop->kind == IR_FOR && pnt_constant_trips(loop) >= 0 && loop->range.begin->integer % lanes == 0 &&
         loop->range.step->integer % lanes == 0;
}

/* The elements of the array that `first` is a subscript of, if it is small and made of whole aligned vectors; else 0.
 */
static int64_t aligned_count(const aligner *a, ir_expr *first, const ir_type *vector) {
  const pnt_lowering *lowering = a->lowering;
  const ir_array *array = first->kind == IR_INDEX && first->args[0]->kind == IR_VAR
                              ? pnt_map_get(&pnt_cpu_of(a->lowering)->arrays, first->args[0]->var)
                              : NULL;
  if (!array) return 0;
  int number = (int)(array - lowering->region->arrays.items);
  int64_t bytes = lowering->key[pnt_word_of_array(number, IR_ARRAY_BYTES)],
          offset = lowering->key[pnt_word_of_array(number, IR_ARRAY_OFFSET)];
  bool fits = bytes > 0 && bytes <= SMALL_ARRAY_BYTES && offset >= 0 && (bytes | offset) % pnt_type_bytes(vector) == 0;
  return fits && pnt_type_bytes(vector) == lowering->target->vector_bytes ? bytes / pnt_type_bytes(first->type) : 0;
}

/* NULL if it does not apply. A masked load may reach outside the array, so its subscript must be a constant. */
static ir_expr *realigned(pnt_ctx *ctx, const aligner *a, ir_expr *pointer, const ir_type *vector, bool is_masked) {
  ir_expr *first = pnt_expr_deref(ctx, pointer), *halves[2];
  int lanes = (int)vector->count;
  int64_t count = aligned_count(a, first, vector);
  if (count == 0) return NULL;
  ir_affine index = pnt_affine_of(ctx, pnt_scope_resolve(&a->team, first->args[1]), false);
  for (int i = 0; i < index.terms.count; ++i)
    if (is_masked || !is_multiple(a, index.terms.items[i], lanes)) return NULL;
  int shift = (int)(index.constant & (lanes - 1));
  if (shift == 0 && !is_masked) return NULL;
  index.constant -= shift;
  for (int half = 0; half < 2; ++half, index.constant += lanes) {
    bool is_outside = is_masked && (index.constant < 0 || index.constant >= count);
    halves[half] =
        is_outside
            ? pnt_vector_zero(ctx, vector)
            : pnt_vector_at(ctx,
                            pnt_expr_index(ctx, first->args[0], pnt_affine_expr(ctx, &index, pnt_type_scalar(IR_I32))),
                            lanes);
  }
  return pnt_vector_window(ctx, halves[0], halves[1], shift);
}

static ir_expr *align_load(pnt_ctx *ctx, ir_expr *expr, void *data) {
  if (!pnt_expr_is_vector(expr)) return expr;
  bool is_masked = expr->kind == IR_BUILTIN && expr->builtin == IR_LOAD_IF;
  ir_expr *pointer = is_masked ? expr->args[0] : pnt_vector_address(expr);
  const ir_type *type = pnt_type_unqualified(ctx, expr->type);
  ir_expr *value = pointer ? realigned(ctx, data, pointer, type, is_masked) : NULL;
  if (value && is_masked) return pnt_vector_blend(ctx, expr->args[1], value, pnt_vector_zero(ctx, type));
  return value ? value : expr;
}

/* Only values: the place that a store names, or whose address is taken, stays. */
static bool align_in(ir_stmt *stmt, void *data) {
  const aligner *a = data;
  if (stmt->value) stmt->value = pnt_expr_rewrite(a->lowering->ctx, stmt->value, align_load, data);
  return true;
}

void pnt_cpu_align_loads(pnt_lowering *lowering) {
  ir_block *body = &pnt_cpu_teams(lowering)->body;
  pnt_mark_uses(&lowering->module->body);
  pnt_block_visit(body, align_in, &(aligner){lowering, pnt_scope_of_block(lowering->ctx, body)});
}
