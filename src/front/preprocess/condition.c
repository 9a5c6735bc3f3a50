/* The expression of an #if: precedence climbing over 64-bit integers that are signed or unsigned, as in C. The side of
 * `&&`, `||` or `?:` that is not taken is parsed with `is_live` off, so that it may divide by zero. */
#include "front/preprocess/preprocessor.h"

#include "front/constant.h"

static pnt_token answer(pp_state *pp, const pnt_token *name, bool yes) {
  return pnt_pp_token(pp, PNT_TOKEN_NUMBER, yes ? "1" : "0", name);
}

/* defined: 'defined' name | 'defined' '(' name ')' */
static bool query_defined(pp_state *pp, const pnt_token *word) {
  pnt_token name = pnt_pp_next_raw(pp);
  bool is_enclosed = pp_is(&name, "(");
  if (is_enclosed) name = pnt_pp_next_raw(pp);
  pnt_token close = is_enclosed ? pnt_pp_next_raw(pp) : name;
  if (name.kind == PNT_TOKEN_NAME && (!is_enclosed || pp_is(&close, ")"))) return pnt_pp_macro(pp, name.text);
  pnt_error_at(pp->ctx, word->loc, "'defined' takes a macro name, bare or in parentheses");
  return false;
}

static bool query_has_include(pp_state *pp, const pnt_token *word) {
  pnt_tokens operand = {0};
  pnt_token token = pnt_pp_next_raw(pp);
  if (pp_is(&token, "("))
    for (int depth = 1; token.kind != PNT_TOKEN_END;) {
      token = pnt_pp_next_raw(pp);
      depth += pp_is(&token, "(") - pp_is(&token, ")");
      if (depth == 0) {
        pp_header header = pnt_pp_header(pp, operand, word->loc);
        return header.name && pnt_pp_has_header(pp, header);
      }
      pnt_push(pp->ctx, &operand, token);
    }
  pnt_error_at(pp->ctx, word->loc, "__has_include takes a file name in parentheses");
  return false;
}

bool pnt_pp_query(pp_state *pp, pnt_token *name) {
  if (pp_is(name, "defined")) *name = answer(pp, name, query_defined(pp, name));
  else if (pp_is(name, "__has_include")) *name = answer(pp, name, query_has_include(pp, name));
  return name->kind == PNT_TOKEN_NUMBER;
}

typedef struct value {
  uint64_t bits;
  bool is_unsigned;
} value;

typedef struct evaluator {
  pp_state *pp;
  const pnt_token *next; /* the list ends with a PNT_TOKEN_END */
  int depth;
  bool has_failed; /* only the first error is worth telling */
} evaluator;

static value fail(evaluator *e, const pnt_token *token, const char *message) {
  if (!e->has_failed) pnt_error_at(e->pp->ctx, token->loc, "%s in #if", message);
  e->has_failed = true;
  return (value){0};
}

static value unexpected(evaluator *e, const char *wanted) {
  if (e->next->kind == PNT_TOKEN_END) return fail(e, e->next, pnt_format(e->pp->ctx, "expected %s", wanted));
  return fail(e, e->next, pnt_format(e->pp->ctx, "expected %s, not '%s',", wanted, e->next->text));
}

static bool accept(evaluator *e, const char *text) {
  if (e->has_failed || !pp_is(e->next, text)) return false;
  ++e->next;
  return true;
}

static value truth(bool yes) { return (value){yes, false}; }

static value parse_binary(evaluator *e, int lowest, bool is_live);

static value parse_primary(evaluator *e) {
  const pnt_token *token = e->next;
  if (token->kind == PNT_TOKEN_NAME) {
    ++e->next;
    /* In CUDA source it comes from the compiler or a system header, as __has_builtin does, and the answer is no. */
    for (int depth = 0; e->pp->is_cuda && e->next->kind != PNT_TOKEN_END && (depth || pp_is(e->next, "(")); ++e->next)
      depth += pp_is(e->next, "(") - pp_is(e->next, ")");
    if (pp_is(e->next, "(")) return fail(e, token, pnt_format(e->pp->ctx, "undefined macro '%s' called", token->text));
    return truth(pp_is(token, "true"));
  }
  if (token->kind != PNT_TOKEN_NUMBER && token->kind != PNT_TOKEN_CHAR) return unexpected(e, "a value");
  ++e->next;
  pnt_constant constant = pnt_constant_parse(e->pp->ctx, token);
  if (constant.kind == IR_VOID) e->has_failed = true;
  if (constant.kind == IR_F32 || constant.kind == IR_F64) return fail(e, token, "floating-point constant");
  return (value){(uint64_t)constant.integer, constant.has_u_suffix || constant.kind == IR_U64};
}

enum { COMMA = 1, CONDITIONAL, UNARY = 13 };

/* unary: ('+' | '-' | '~' | '!') unary | '(' expression ')' | primary */
static value parse_unary(evaluator *e, bool is_live) {
  if (accept(e, "(")) {
    value inside = parse_binary(e, COMMA, is_live);
    return accept(e, ")") ? inside : unexpected(e, "')'");
  }
  char op = e->next->text[0];
  if (!accept(e, "+") && !accept(e, "-") && !accept(e, "~") && !accept(e, "!")) return parse_primary(e);
  value operand = parse_binary(e, UNARY, is_live);
  if (op == '!') return truth(!operand.bits);
  return (value){op == '-' ? -operand.bits : op == '~' ? ~operand.bits : operand.bits, operand.is_unsigned};
}

/* 0 if the token is no binary operator. */
static int precedence(const pnt_token *token) {
  static const char *const levels[UNARY][4] = {
      {NULL},       {","},      {"?"},          {"||"},       {"&&"},
      {"|"},        {"^"},      {"&"},          {"==", "!="}, {"<", "<=", ">", ">="},
      {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"}};
  for (int level = COMMA; level < UNARY; ++level)
    for (int i = 0; i < 4 && levels[level][i]; ++i)
      if (pp_is(token, levels[level][i])) return level;
  return 0;
}

static bool is_negative(value v) { return !v.is_unsigned && (int64_t)v.bits < 0; }

static value shift(value a, value b, bool is_left) {
  uint64_t distance = is_negative(b) ? -b.bits : b.bits, sign = is_negative(a) ? UINT64_MAX : 0;
  if (is_left != is_negative(b)) a.bits = distance < 64 ? a.bits << distance : 0;
  else a.bits = sign ^ (distance < 64 ? (a.bits ^ sign) >> distance : 0);
  return a;
}

static uint64_t quotient(value a, value b) {
  if (a.is_unsigned || b.is_unsigned) return a.bits / b.bits;
  return b.bits == UINT64_MAX ? -a.bits : (uint64_t)((int64_t)a.bits / (int64_t)b.bits);
}

static value apply(evaluator *e, const pnt_token *op, value a, value b, bool is_live) {
  bool is_unsigned = a.is_unsigned || b.is_unsigned, is_equal = a.bits == b.bits;
  bool is_less = is_unsigned ? a.bits < b.bits : (int64_t)a.bits < (int64_t)b.bits;
  char first = op->text[0], second = op->text[1];
  switch (first) {
  case ',': return b;
  case '=': return truth(is_equal);
  case '!': return truth(!is_equal);
  case '<': return second == '<' ? shift(a, b, true) : truth(is_less || (second && is_equal));
  case '>': return second == '>' ? shift(a, b, false) : truth(!is_less && (second || !is_equal));
  case '|': return second ? truth(a.bits || b.bits) : (value){a.bits | b.bits, is_unsigned};
  case '&': return second ? truth(a.bits && b.bits) : (value){a.bits & b.bits, is_unsigned};
  case '^': return (value){a.bits ^ b.bits, is_unsigned};
  case '+': return (value){a.bits + b.bits, is_unsigned};
  case '-': return (value){a.bits - b.bits, is_unsigned};
  case '*': return (value){a.bits * b.bits, is_unsigned};
  default:
    if (b.bits == 0) return is_live ? fail(e, op, "division by zero") : (value){0, is_unsigned};
    return (value){first == '/' ? quotient(a, b) : a.bits - quotient(a, b) * b.bits, is_unsigned};
  }
}

static value parse_choice(evaluator *e, bool condition, bool is_live) {
  value if_true = parse_binary(e, COMMA, is_live && condition);
  if (!accept(e, ":")) return unexpected(e, "':'");
  value if_false = parse_binary(e, CONDITIONAL, is_live && !condition);
  return (value){condition ? if_true.bits : if_false.bits, if_true.is_unsigned || if_false.is_unsigned};
}

static value parse_binary(evaluator *e, int lowest, bool is_live) {
  if (++e->depth > PP_MAX_NESTING) return fail(e, e->next, "operators are nested too deeply");
  value left = parse_unary(e, is_live);
  while (!e->has_failed && precedence(e->next) >= lowest) {
    const pnt_token *op = e->next++;
    bool is_decided = pp_is(op, left.bits ? "||" : "&&");
    if (pp_is(op, "?")) left = parse_choice(e, left.bits, is_live);
    else left = apply(e, op, left, parse_binary(e, precedence(op) + 1, is_live && !is_decided), is_live);
  }
  --e->depth;
  return left;
}

bool pnt_pp_condition(pp_state *pp, pnt_tokens line, const pnt_token *directive) {
  int errors = pp->ctx->error_count;
  pp->in_condition = true;
  pnt_tokens tokens = pnt_pp_expand(pp, line);
  pp->in_condition = false;
  pnt_push(pp->ctx, &tokens,
           (pnt_token){.text = "", .loc = (line.count ? &line.items[line.count - 1] : directive)->loc});

  evaluator e = {.pp = pp, .next = tokens.items, .has_failed = pp->ctx->error_count > errors};
  value result = parse_binary(&e, COMMA, true);
  if (e.next->kind != PNT_TOKEN_END) unexpected(&e, "an operator");
  pnt_pp_give_back(pp, tokens);
  return result.bits && !e.has_failed;
}
