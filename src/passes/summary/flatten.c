/* Dissolves two kinds of array: those that move to scratch, whose subscripts become an IR_ELEMENT, and those of
 * run-time size behind pointers, which no GPU language has, and whose subscripts become arithmetic on a pointer to
 * their elements.
 *
 * Old expressions keep their old types, which hold the extents, while new ones are built from the leaves up. */
#include "passes/summary/steps.h"

#include "ir/build.h"
#include "ir/walk.h"

typedef struct flattener {
  pnt_ctx *ctx;
  const pnt_map *arrays;
  bool keeps_extents;
} flattener;

static bool has_runtime_size(const ir_type *type) {
  for (; type->kind == IR_ARRAY; type = type->base)
    if (type->count == IR_COUNT_RUNTIME) return true;
  return false;
}

const ir_type *pnt_flat_type(pnt_ctx *ctx, const ir_type *type) {
  if (!pnt_type_is_variable(type)) return type;
  ir_type *flat = pnt_new(ctx, ir_type);
  *flat = *type;
  bool dissolves = type->kind == IR_POINTER && has_runtime_size(type->base);
  flat->base = pnt_flat_type(ctx, dissolves ? pnt_type_element(type->base) : type->base);
  return flat;
}

static ir_expr *flatten(const flattener *f, ir_expr *expr);

/* `count` times the number of elements in one value of the type. */
static ir_expr *scaled(const flattener *f, ir_expr *count, const ir_type *type) {
  if (type->kind == IR_ARRAY) count = pnt_expr_cast(f->ctx, pnt_type_scalar(IR_I64), count);
  for (; type->kind == IR_ARRAY; type = type->base) {
    ir_expr *extent = type->extent ? flatten(f, type->extent) : pnt_expr_long(f->ctx, type->count);
    count = pnt_expr_binary(f->ctx, IR_MUL, count, pnt_expr_cast(f->ctx, count->type, extent));
  }
  return count;
}

/* If the lvalue is a scratch variable under some of its subscripts: the element at which it starts. */
static ir_expr *scratch_element(const flattener *f, ir_expr *place) {
  int given = 0;
  ir_expr *root = place;
  for (; root->kind == IR_INDEX && root->args[0]->type->kind == IR_ARRAY; root = root->args[0]) ++given;
  const ir_expr *model = root->kind == IR_VAR ? pnt_map_get(f->arrays, root->var) : NULL;
  if (!model) return NULL;

  ir_expr *element = pnt_expr_new(f->ctx, IR_ELEMENT, model->type, model->count, model->args);
  element->array = model->array;
  element->loc = root->loc.source ? root->loc : place->loc;
  for (ir_expr *link = place; given > 0; link = link->args[0]) element->args[--given] = flatten(f, link->args[1]);
  return element;
}

static bool is_dissolved(const ir_expr *base) {
  return has_runtime_size(base->type->kind == IR_POINTER ? base->type->base : base->type);
}

/* The elements that a subscript of a dissolved array steps over. */
static ir_expr *offset_of(const flattener *f, const ir_expr *place) {
  pnt_ctx *ctx = f->ctx;
  const ir_type *array = place->args[0]->type, *wide = pnt_type_scalar(IR_I64);
  ir_expr *index = flatten(f, place->args[1]);
  if (!f->keeps_extents || array->kind != IR_ARRAY || (!array->extent && array->count < 0) || pnt_expr_is_int(index, 0))
    return scaled(f, index, place->type);
  ir_expr *extent = array->extent ? flatten(f, array->extent) : pnt_expr_long(ctx, array->count);
  ir_expr *args[] = {pnt_expr_new(ctx, IR_STRING, pnt_type_pointer(ctx, pnt_type_scalar(IR_I8)), 0, NULL),
                     pnt_expr_cast(ctx, wide, index), pnt_expr_cast(ctx, wide, extent),
                     scaled(f, pnt_expr_long(ctx, 1), place->type)};
  args[0]->string = IR_ROW_STEP;
  return pnt_expr_builtin(ctx, IR_CHECK, wide, PNT_COUNT(args), args);
}

/* A pointer to the first element of an lvalue that lies in a dissolved array; else NULL. */
static ir_expr *first_element(const flattener *f, ir_expr *place) {
  ir_expr *element = scratch_element(f, place);
  if (element) return pnt_expr_address(f->ctx, element);
  if (place->kind != IR_INDEX || !is_dissolved(place->args[0])) return NULL;
  ir_expr *base = place->args[0];
  ir_expr *start = base->type->kind == IR_POINTER ? flatten(f, base) : first_element(f, base);
  return start ? pnt_expr_binary(f->ctx, IR_ADD, start, offset_of(f, place)) : NULL;
}

static ir_expr *flatten_arithmetic(const flattener *f, ir_expr *expr) {
  const ir_type *row = expr->args[0]->type->base;
  ir_expr *left = flatten(f, expr->args[0]), *right = flatten(f, expr->args[1]);
  if (right->type->kind != IR_POINTER) return pnt_expr_binary(f->ctx, expr->op, left, scaled(f, right, row));
  ir_expr *distance = pnt_expr_binary(f->ctx, IR_SUB, left, right);
  return pnt_expr_binary(f->ctx, IR_DIV, distance, scaled(f, pnt_expr_long(f->ctx, 1), row));
}

static ir_expr *flatten_operands(const flattener *f, ir_expr *expr) {
  ir_expr **args = NULL;
  for (int i = 0; i < expr->count; ++i) {
    ir_expr *arg = flatten(f, expr->args[i]);
    if (arg != expr->args[i] && !args)
      args = pnt_expr_new(f->ctx, expr->kind, expr->type, expr->count, expr->args)->args;
    if (args) args[i] = arg;
  }
  if (!args && !pnt_type_is_variable(expr->type)) return expr;
  ir_expr retyped = *expr;
  retyped.type = pnt_flat_type(f->ctx, expr->type);
  if (expr->count == 0) return pnt_expr_at(f->ctx, &retyped, expr->loc);
  return pnt_expr_with_args(f->ctx, pnt_expr_at(f->ctx, &retyped, expr->loc), args ? args : expr->args);
}

static ir_expr *flatten(const flattener *f, ir_expr *expr) {
  pnt_ctx *ctx = f->ctx;
  if (expr->kind == IR_ADDRESS) {
    ir_expr *first = first_element(f, expr->args[0]);
    if (first) return pnt_expr_cast(ctx, pnt_flat_type(ctx, expr->type), first);
  } else if (expr->kind == IR_VAR || expr->kind == IR_INDEX) {
    ir_expr *first = first_element(f, expr);
    if (first && expr->type->kind == IR_ARRAY)
      first = pnt_expr_cast(ctx, pnt_type_pointer(ctx, pnt_flat_type(ctx, expr->type)), first);
    if (first && first->kind == IR_ADDRESS) return first->args[0];
    if (first) return pnt_expr_at(ctx, pnt_expr_deref(ctx, first), expr->loc);
  } else if (expr->kind == IR_BINARY && (expr->op == IR_ADD || expr->op == IR_SUB) &&
             expr->args[0]->type->kind == IR_POINTER && is_dissolved(expr->args[0])) {
    return flatten_arithmetic(f, expr);
  }
  return flatten_operands(f, expr);
}

static bool flatten_stmt(ir_stmt *stmt, void *data) {
  const flattener *f = data;
  if (stmt->var) stmt->var->type = pnt_flat_type(f->ctx, stmt->var->type);
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; ++i) *slots[i] = flatten(f, *slots[i]);
  return true;
}

void pnt_flatten_arrays(pnt_ctx *ctx, ir_block *block, const pnt_map *arrays, bool keeps_extents) {
  pnt_block_visit(block, flatten_stmt, &(flattener){ctx, arrays, keeps_extents});
}
