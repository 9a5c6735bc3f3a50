#include "passes/cpu/vector.h"

#include "ir/build.h"
#include "ir/walk.h"

ir_expr *pnt_vector_call(pnt_ctx *ctx, ir_builtin builtin, const ir_type *type, int count, ir_expr *const *args) {
  ir_expr *call = pnt_expr_new(ctx, IR_BUILTIN, pnt_type_unqualified(ctx, type), count, args);
  call->builtin = builtin;
  return call;
}

ir_expr *pnt_vector_splat(pnt_ctx *ctx, const ir_type *vector, ir_expr *scalar) {
  return pnt_expr_cast(ctx, vector, pnt_expr_cast(ctx, vector->base, scalar));
}

ir_expr *pnt_vector_zero(pnt_ctx *ctx, const ir_type *vector) {
  return pnt_expr_new(ctx, IR_AGGREGATE, vector, 0, NULL);
}

ir_expr *pnt_vector_ramp(pnt_ctx *ctx, const ir_type *vector, int64_t step) {
  ir_expr *lanes[PNT_MAX_LANES];
  for (int i = 0; i < vector->count; ++i) lanes[i] = pnt_expr_constant(ctx, vector->base, i * step);
  return pnt_expr_new(ctx, IR_AGGREGATE, vector, (int)vector->count, lanes);
}

ir_expr *pnt_vector_at(pnt_ctx *ctx, ir_expr *first, int lanes) {
  const ir_type *vector =
      pnt_type_qualified(ctx, pnt_type_vector(ctx, first->type, lanes), first->type->is_const, false);
  return pnt_expr_deref(ctx, pnt_expr_cast(ctx, pnt_type_pointer(ctx, vector), pnt_expr_address(ctx, first)));
}

ir_expr *pnt_vector_address(const ir_expr *place) {
  bool is_vector_at = place->kind == IR_INDEX && pnt_expr_is_vector(place) && place->args[0]->kind == IR_CAST;
  return is_vector_at ? place->args[0]->args[0] : NULL;
}

ir_expr *pnt_vector_permute(pnt_ctx *ctx, ir_expr *a, ir_expr *b, const int *from) {
  ir_expr *args[2 + PNT_MAX_LANES] = {a, b};
  int lanes = (int)a->type->count;
  for (int i = 0; i < lanes; ++i) args[2 + i] = pnt_expr_int(ctx, from[i]);
  return pnt_vector_call(ctx, IR_PERMUTE, a->type, 2 + lanes, args);
}

ir_expr *pnt_vector_window(pnt_ctx *ctx, ir_expr *a, ir_expr *b, int first) {
  int from[PNT_MAX_LANES];
  for (int i = 0; i < PNT_MAX_LANES; ++i) from[i] = first + i;
  return first == 0 ? a : pnt_vector_permute(ctx, a, b, from);
}

ir_expr *pnt_vector_reinterpret(pnt_ctx *ctx, const ir_type *vector, ir_expr *value) {
  return pnt_type_equal(vector, value->type) ? value : pnt_vector_call(ctx, IR_REINTERPRET, vector, 1, &value);
}

ir_expr *pnt_vector_blend(pnt_ctx *ctx, ir_expr *mask, ir_expr *if_set, ir_expr *if_clear) {
  mask = pnt_expr_cast(ctx, pnt_type_mask(ctx, if_set->type), mask);
  return pnt_vector_call(ctx, IR_BLEND, if_set->type, 3, (ir_expr *[]){mask, if_set, if_clear});
}
