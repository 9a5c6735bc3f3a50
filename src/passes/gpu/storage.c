/* Gives each scratch array a declaration, in the home that the plan chose, and turns its elements into subscripts. */
#include "passes/gpu/gpu.h"

#include "base/checked.h"
#include "ir/build.h"
#include "ir/walk.h"

struct gpu_storage {
  pnt_lowering *lowering;
  ir_expr **arrays; /* the variable of each, once it has one */
  const ir_nest *nest;
  ir_expr *pass;
};

gpu_storage *pnt_gpu_storage(pnt_lowering *lowering) {
  gpu_storage *storage = pnt_new(lowering->ctx, gpu_storage);
  storage->lowering = lowering;
  storage->arrays = pnt_new_array(lowering->ctx, ir_expr *, lowering->region->arrays.count);
  return storage;
}

int64_t pnt_gpu_exclusive_passes(const pnt_lowering *lowering, int axis) {
  if (!lowering->key[IR_WORD_SPECIALIZED]) return lowering->key[IR_WORD_STRIDED] ? 0 : 1;
  return pnt_max(pnt_ceil_div(lowering->key[IR_WORD_SHAPE + axis], pnt_gpu(lowering)->size[axis]->integer), 1);
}

static int64_t constant_extent(pnt_lowering *lowering, const ir_array *array, int dimension) {
  const ir_expr *extent = pnt_lowering_value(lowering, array->extents[dimension]);
  if (extent->kind != IR_INT)
    pnt_ctx_bug(lowering->ctx, "'%s' was planned as of constant size, and is not", array->name);
  return extent->integer;
}

/* A plain shared array keeps its dimensions, which is easier on the reader. */
static bool keeps_shape(const pnt_lowering *lowering, int number) {
  const ir_array *array = &lowering->region->arrays.items[number];
  return pnt_gpu_home(lowering, number) == IR_HOME_STATIC && array->kind == IR_ARRAY_SHARED && !array->is_addressed;
}

static const ir_type *static_type(pnt_lowering *lowering, int number) {
  const ir_array *array = &lowering->region->arrays.items[number];
  const ir_type *type = array->element;
  if (!keeps_shape(lowering, number)) {
    int64_t bytes = lowering->key[pnt_word_of_array(number, IR_ARRAY_BYTES)];
    return pnt_type_array(lowering->ctx, type, pnt_max(bytes / pnt_max(pnt_type_bytes(type), 1), 1));
  }
  for (int i = array->rank - 1; i >= 0; --i)
    type = pnt_type_array(lowering->ctx, type, pnt_max(constant_extent(lowering, array, i), 1));
  return type;
}

/* One row for each thread that this hardware thread runs, each row aligned as the array asks. */
static const ir_type *register_type(pnt_lowering *lowering, const ir_array *array) {
  int64_t elements = 1, passes = 1;
  for (int i = 0; i < array->rank; ++i) elements *= constant_extent(lowering, array, i);
  elements = pnt_max(elements, 1);
  while (array->is_addressed && elements * pnt_type_bytes(array->element) % array->align) ++elements;
  for (int axis = 0; axis < 3; ++axis) passes *= pnt_gpu_exclusive_passes(lowering, axis);
  const ir_type *row =
      array->rank > 0 || elements > 1 ? pnt_type_array(lowering->ctx, array->element, elements) : array->element;
  return passes > 1 ? pnt_type_array(lowering->ctx, row, passes) : row;
}

static ir_expr *declare_array(pnt_lowering *lowering, int number) {
  pnt_ctx *ctx = lowering->ctx;
  const ir_array *array = &lowering->region->arrays.items[number];
  ir_home home = pnt_gpu_home(lowering, number);
  if (home == IR_HOME_NONE) pnt_ctx_bug(ctx, "'%s' is used, but has no place in the plan", array->name);
  if (home == IR_HOME_LEVEL0 || home == IR_HOME_LEVEL1) {
    ir_expr *offset = pnt_lowering_word(lowering, pnt_word_of_array(number, IR_ARRAY_OFFSET));
    ir_expr *start = pnt_expr_binary(ctx, IR_ADD, pnt_gpu(lowering)->base[home == IR_HOME_LEVEL1], offset);
    return pnt_gpu_let(lowering, array->name, pnt_expr_cast(ctx, pnt_type_pointer(ctx, array->element), start));
  }
  const ir_type *type = home == IR_HOME_STATIC ? static_type(lowering, number) : register_type(lowering, array);
  ir_var *var = pnt_var_new(ctx, array->name, type, array->loc);
  if (home == IR_HOME_STATIC) var->storage = IR_SHARED;
  if (array->align > pnt_type_align(array->element)) var->align = array->align;
  return pnt_gpu_declare(lowering, var, NULL);
}

static ir_expr *in_registers(const gpu_storage *storage, ir_expr *place, const ir_expr *element) {
  pnt_lowering *lowering = storage->lowering;
  bool has_rows = false;
  for (int axis = 0; axis < 3; ++axis) has_rows |= pnt_gpu_exclusive_passes(lowering, axis) > 1;
  if (has_rows) place = pnt_expr_index(lowering->ctx, place, storage->pass);
  if (place->type->kind != IR_ARRAY) return place;
  return pnt_expr_index(lowering->ctx, place, pnt_element_position(lowering, element, NULL));
}

static ir_expr *place_element(pnt_ctx *ctx, ir_expr *expr, void *data) {
  if (expr->kind != IR_ELEMENT) return expr;
  gpu_storage *storage = data;
  pnt_lowering *lowering = storage->lowering;
  if (!storage->arrays[expr->array]) storage->arrays[expr->array] = declare_array(lowering, expr->array);
  ir_expr *place = storage->arrays[expr->array];

  if (pnt_gpu_home(lowering, expr->array) == IR_HOME_REGISTERS) return in_registers(storage, place, expr);
  if (keeps_shape(lowering, expr->array)) {
    for (int i = 0; i < expr->count; ++i) place = pnt_expr_index(ctx, place, expr->args[i]);
    return place;
  }
  ir_array_kind kind = lowering->region->arrays.items[expr->array].kind;
  ir_expr *copy = NULL;
  if (kind == IR_ARRAY_EXCLUSIVE) copy = pnt_exclusive_copy(lowering, storage->nest);
  if (kind == IR_ARRAY_PRIVATE) copy = pnt_gpu(lowering)->rank;
  return pnt_expr_index(ctx, place, pnt_element_position(lowering, expr, copy));
}

void pnt_gpu_place_elements(gpu_storage *storage, ir_block *block, const ir_nest *nest, ir_expr *pass) {
  storage->nest = nest;
  storage->pass = pass;
  pnt_block_rewrite_exprs(storage->lowering->ctx, block, place_element, storage);
}
