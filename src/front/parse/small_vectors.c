/* Arithmetic on float3 and its kin, and OpenCL's geometric functions. The vectors are structs, so each use becomes a
 * call of a helper that is made on the spot and works member by member. The call evaluates each operand once. */
#include "front/parse/small_vectors.h"

enum { MAX_OPERANDS = 3, MAX_MEMBERS = 4 };

typedef struct helper {
  pnt_ctx *ctx;
  ir_function *function;
  const ir_type *vector, *member;
  int width, count;
  ir_expr *given[MAX_OPERANDS], *params[MAX_OPERANDS];
} helper;

bool pnt_is_small_vector(parser *p, const ir_type *type) {
  const ir_type *known = type->record && type->record->name ? pnt_predefined_vector(p, type->record->name) : NULL;
  return known && known->record == type->record;
}

static helper start_helper(parser *p, const pnt_token *name, const ir_type *vector) {
  helper h = {.ctx = p->ctx,
              .function = pnt_new(p->ctx, ir_function),
              .vector = pnt_type_unqualified(p->ctx, vector),
              .member = vector->record->fields.items[0].type,
              .width = vector->record->fields.count};
  *h.function = (ir_function){.name = vector->record->name, .loc = name->loc, .is_defined = true};
  return h;
}

static void add_parameter(helper *h, ir_expr *argument) {
  static const char *const names[MAX_OPERANDS] = {"a", "b", "c"};
  int i = h->count++;
  ir_var *param = pnt_var_new(h->ctx, names[i], pnt_type_unqualified(h->ctx, argument->type), h->function->loc);
  param->storage = IR_PARAM;
  pnt_push(h->ctx, &h->function->params, param);
  h->given[i] = argument;
  h->params[i] = pnt_expr_var(h->ctx, param);
}

/* A vector of the helper's type, or, where allowed, a number that stands for each member. */
static void add_operand(parser *p, helper *h, const pnt_token *name, operand o, bool may_be_number) {
  bool is_number = may_be_number && pnt_type_is_number(o.expr->type);
  add_parameter(h, pnt_operand_convert(p, o, is_number ? h->member : h->vector,
                                       pnt_format(p->ctx, "an operand of '%s'", name->text)));
}

static ir_expr *member_of(const helper *h, ir_expr *value, int i) {
  return value->type->record ? pnt_expr_member(h->ctx, value, &h->vector->record->fields.items[i]) : value;
}

static ir_expr *vector_of(const helper *h, ir_expr **members) {
  for (int i = 0; i < h->width; ++i) members[i] = pnt_expr_cast(h->ctx, h->member, members[i]);
  return pnt_expr_new(h->ctx, IR_AGGREGATE, h->vector, h->width, members);
}

/* With no `b`, the operator is unary. */
static ir_expr *apply(const helper *h, ir_op op, ir_expr *a, ir_expr *b) {
  ir_expr *members[MAX_MEMBERS] = {0};
  for (int i = 0; i < h->width; ++i)
    members[i] = b ? pnt_expr_binary(h->ctx, op, member_of(h, a, i), member_of(h, b, i))
                   : pnt_expr_unary(h->ctx, op, member_of(h, a, i));
  return vector_of(h, members);
}

static operand finish_helper(const helper *h, ir_expr *result, pnt_loc loc) {
  ir_function *function = h->function;
  ir_stmt *end = pnt_stmt_new(h->ctx, IR_RETURN, function->loc);
  end->value = result;
  pnt_push(h->ctx, &function->body, end);
  function->result = pnt_type_unqualified(h->ctx, result->type);
  ir_expr *call = pnt_expr_new(h->ctx, IR_CALL, function->result, h->count, h->given);
  call->function = function;
  call->loc = loc;
  return rvalue(call, loc);
}

/* ---- Operators ---- */

operand pnt_small_vector_sign(parser *p, const pnt_token *token, operand o) {
  if (spells(token, "+")) return rvalue(pnt_operand_value(p, o), token->loc);
  helper h = start_helper(p, token, o.expr->type);
  add_operand(p, &h, token, o, false);
  if (p->is_muted) return pnt_operand_poison(p, token->loc);
  return finish_helper(&h, apply(&h, IR_NEG, h.params[0], NULL), token->loc);
}

operand pnt_small_vector_binary(parser *p, ir_op op, const pnt_token *token, operand left, operand right) {
  helper h = start_helper(p, token, (pnt_is_small_vector(p, left.expr->type) ? left : right).expr->type);
  add_operand(p, &h, token, left, true);
  add_operand(p, &h, token, right, true);
  if (p->is_muted) return pnt_operand_poison(p, left.loc);
  return finish_helper(&h, apply(&h, op, h.params[0], h.params[1]), left.loc);
}

operand pnt_small_vector_update(parser *p, ir_op op, const pnt_token *token, operand target, operand value) {
  helper h = start_helper(p, token, target.expr->type);
  add_parameter(&h, pnt_expr_address(p->ctx, target.expr));
  add_operand(p, &h, token, value, true);
  if (p->is_muted) return pnt_operand_poison(p, target.loc);
  ir_expr *place = pnt_expr_at(p->ctx, pnt_expr_deref(p->ctx, h.params[0]), target.loc);
  ir_expr *store = pnt_expr_new(p->ctx, IR_STORE, h.vector, 2, (ir_expr *[]){place, apply(&h, op, place, h.params[1])});
  store->loc = target.loc;
  return finish_helper(&h, store, target.loc);
}

/* ---- Functions ---- */

static ir_expr *inner_product(const helper *h, ir_expr *a, ir_expr *b) {
  ir_expr *sum = NULL;
  for (int i = 0; i < h->width; ++i) {
    ir_expr *product = pnt_expr_binary(h->ctx, IR_MUL, member_of(h, a, i), member_of(h, b, i));
    sum = sum ? pnt_expr_binary(h->ctx, IR_ADD, sum, product) : product;
  }
  return sum;
}

static ir_expr *dot_of(const helper *h) { return inner_product(h, h->params[0], h->params[1]); }

static ir_expr *length_of(const helper *h) {
  return pnt_expr_builtin(h->ctx, IR_SQRT, h->member, 1, (ir_expr *[]){inner_product(h, h->params[0], h->params[0])});
}

/* As in OpenCL, a vector of no length stays as it is. */
static ir_expr *direction_of(const helper *h) {
  ir_expr *length = pnt_block_let(h->ctx, &h->function->body, "length", length_of(h));
  ir_expr *divisor = pnt_expr_select(h->ctx, length, length, pnt_expr_constant(h->ctx, h->member, 1));
  return apply(h, IR_DIV, h->params[0], pnt_block_let(h->ctx, &h->function->body, "divisor", divisor));
}

static ir_expr *cross_of(const helper *h) {
  ir_expr *members[MAX_MEMBERS] = {[3] = pnt_expr_int(h->ctx, 0)}, *a = h->params[0], *b = h->params[1];
  for (int i = 0; i < 3; ++i) {
    int j = (i + 1) % 3, k = (i + 2) % 3;
    members[i] =
        pnt_expr_binary(h->ctx, IR_SUB, pnt_expr_binary(h->ctx, IR_MUL, member_of(h, a, j), member_of(h, b, k)),
                        pnt_expr_binary(h->ctx, IR_MUL, member_of(h, a, k), member_of(h, b, j)));
  }
  return vector_of(h, members);
}

static ir_expr *clamped(pnt_ctx *ctx, ir_expr *value, ir_expr *low, ir_expr *high) {
  return pnt_expr_min(ctx, pnt_expr_max(ctx, value, low), high);
}

static operand check_clamp(parser *p, const pnt_token *name, const operands *given) {
  if (!pnt_is_small_vector(p, given->items[0].expr->type)) {
    ir_expr *args[MAX_OPERANDS];
    for (int i = 0; i < MAX_OPERANDS; ++i) args[i] = pnt_operand_number(p, given->items[i], "an argument of 'clamp'");
    return rvalue(clamped(p->ctx, args[0], args[1], args[2]), name->loc);
  }
  helper h = start_helper(p, name, given->items[0].expr->type);
  for (int i = 0; i < MAX_OPERANDS; ++i) add_operand(p, &h, name, given->items[i], true);
  if (p->is_muted) return pnt_operand_poison(p, name->loc);
  ir_expr *members[MAX_MEMBERS] = {0};
  for (int i = 0; i < h.width; ++i)
    members[i] =
        clamped(p->ctx, member_of(&h, h.params[0], i), member_of(&h, h.params[1], i), member_of(&h, h.params[2], i));
  return finish_helper(&h, vector_of(&h, members), name->loc);
}

typedef struct vector_function {
  const char *name;
  int arity, least_width;
  ir_expr *(*result)(const helper *h); /* NULL for clamp, which takes numbers too */
} vector_function;

static operand check_geometry(parser *p, const pnt_token *name, const vector_function *f, const operands *given) {
  const ir_type *type = given->items[0].expr->type;
  if (!pnt_is_small_vector(p, type) || !pnt_type_is_float(type->record->fields.items[0].type) ||
      type->record->fields.count < f->least_width)
    return pnt_operand_error(p, given->items[0].loc, "'%s' takes vectors such as float3 or double4, not '%s'", f->name,
                             spell(p, pnt_type_unqualified(p->ctx, type)));
  helper h = start_helper(p, name, type);
  add_operand(p, &h, name, given->items[0], false);
  if (f->arity == 2) add_operand(p, &h, name, given->items[1], false);
  return p->is_muted ? pnt_operand_poison(p, name->loc) : finish_helper(&h, f->result(&h), name->loc);
}

bool pnt_parse_vector_function(parser *p, const pnt_token *name, operand *result) {
  static const vector_function functions[] = {{"dot", 2, 2, dot_of},
                                              {"length", 1, 2, length_of},
                                              {"normalize", 1, 2, direction_of},
                                              {"cross", 2, 3, cross_of},
                                              {"clamp", 3, 2, NULL}};
  for (int i = 0; i < PNT_COUNT(functions); ++i) {
    const vector_function *f = &functions[i];
    if (!spells(name, f->name)) continue;
    operands given = pnt_parse_arguments(p);
    if (!pnt_check_argument_count(p, name, given.count, f->arity)) *result = pnt_operand_poison(p, name->loc);
    else *result = f->result ? check_geometry(p, name, f, &given) : check_clamp(p, name, &given);
    return true;
  }
  return false;
}
