/* printf. Its format is checked against its arguments and rewritten to what every device understands: each integer is
 * an int or a long, and its conversion says so with no length or with `l`. */
#include "front/parse/parser.h"

typedef struct conversion {
  const char *start, *length, *letter; /* the `%`, the length modifier, and the conversion's letter */
} conversion;

static conversion read_conversion(const char *percent) {
  const char *c = percent + 1;
  c += strspn(c, "-+ #0");
  c += strspn(c, "0123456789");
  if (*c == '.') c += 1 + strspn(c + 1, "0123456789");
  return (conversion){percent, c, c + strspn(c, "hlzjt")};
}

static const char *quote(parser *p, conversion c) {
  return pnt_format(p->ctx, "'%.*s'", (int)(c.letter - c.start) + (*c.letter != '\0'), c.start);
}

static ir_expr *string_argument(parser *p, const ir_expr *literal, const char *text) {
  ir_expr *string = pnt_expr_at(p->ctx, literal, literal->loc);
  string->type = pnt_type_pointer(p->ctx, literal->type->base);
  string->string = text;
  return string;
}

static ir_expr *integer_argument(parser *p, conversion c, operand o, pnt_text *format) {
  ir_expr *value = pnt_operand_integer(p, o, pnt_format(p->ctx, "the argument for %s", quote(p, c)));
  bool is_signed = strchr("dic", *c.letter) != NULL;
  bool is_short = *c.length == 'h', is_long = *c.letter != 'c' && !is_short && c.length != c.letter;
  if (!is_long && value->type->kind > IR_U32 && !p->is_muted)
    pnt_warn_at(p->ctx, o.loc, "%s prints only 32 of these 64 bits; write 'l' before its letter", quote(p, c));
  if (is_short) {
    ir_type_kind narrow = c.length[1] == 'h' ? (is_signed ? IR_I8 : IR_U8) : (is_signed ? IR_I16 : IR_U16);
    value = pnt_expr_cast(p->ctx, pnt_type_scalar(narrow), value);
  }
  if (is_long) pnt_text_put(format, "l");
  return pnt_expr_cast(p->ctx, pnt_type_scalar(is_long ? (is_signed ? IR_I64 : IR_U64) : (is_signed ? IR_I32 : IR_U32)),
                       value);
}

static ir_expr *argument(parser *p, conversion c, operand o, pnt_text *format) {
  if (strchr("diuoxXc", *c.letter)) return integer_argument(p, c, o, format);
  if (*c.letter == 's') {
    if (o.expr->kind == IR_STRING) return string_argument(p, o.expr, o.expr->string);
    return pnt_operand_error(p, o.loc, "%s can only print a string literal", quote(p, c)).expr;
  }
  ir_expr *value = pnt_operand_value(p, o);
  if (*c.letter == 'p' ? value->type->kind == IR_POINTER : pnt_type_is_float(value->type))
    return *c.letter == 'p' ? value : pnt_expr_cast(p->ctx, pnt_type_scalar(IR_F64), value);
  return pnt_operand_error(p, o.loc, "the argument for %s must be %s, not '%s'", quote(p, c),
                           *c.letter == 'p' ? "a pointer" : "a float or a double",
                           spell(p, pnt_type_unqualified(p->ctx, value->type)))
      .expr;
}

operand pnt_parse_printf(parser *p, const pnt_token *name) {
  operands given = pnt_parse_arguments(p);
  if (given.count == 0 || given.items[0].expr->kind != IR_STRING)
    return pnt_operand_error(p, name->loc, "the first argument of printf must be a string literal");
  pnt_loc loc = given.items[0].loc;
  pnt_text format = {.ctx = p->ctx};
  ir_expr **args = pnt_new_array(p->ctx, ir_expr *, given.count);
  int used = 1;
  const char *rest = given.items[0].expr->string;
  for (const char *percent = strchr(rest, '%'); percent; percent = strchr(rest, '%')) {
    conversion c = read_conversion(percent);
    pnt_text_append(&format, rest, (size_t)(c.length - rest));
    if (percent[1] != '%') {
      if (!*c.letter || !strchr("diuoxXcspfFeEgGaA", *c.letter))
        return pnt_operand_error(p, loc, "printf in a kernel has no conversion %s", quote(p, c));
      if (used == given.count) return pnt_operand_error(p, loc, "printf has no argument for %s", quote(p, c));
      args[used] = argument(p, c, given.items[used], &format);
      used++;
    }
    pnt_text_append(&format, c.letter, 1);
    rest = c.letter + 1;
  }
  pnt_text_put(&format, rest);
  for (int i = used; i < given.count; ++i)
    if (pnt_expr_has_effects(given.items[i].expr))
      pnt_parse_error(p, given.items[i].loc, "the format has no conversion for this argument");
  if (used < given.count && !p->is_muted)
    pnt_warn_at(p->ctx, given.items[used].loc, "the format has no conversion for this argument");
  args[0] = string_argument(p, given.items[0].expr, pnt_text_string(&format));
  return rvalue(
      pnt_expr_at(p->ctx, pnt_expr_builtin(p->ctx, IR_PRINTF, pnt_type_scalar(IR_VOID), used, args), name->loc),
      name->loc);
}
