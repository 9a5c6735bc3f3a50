/* Expressions as C text. The dump and the printer of generated code share it, and differ by a style. */
#ifndef PNT_IR_SPELL_H
#define PNT_IR_SPELL_H

#include "ir/ir.h"

/* C's precedence, loosest first. */
typedef enum ir_rank {
  IR_RANK_COMMA,
  IR_RANK_ASSIGN,
  IR_RANK_SELECT,
  IR_RANK_LOGICAL_OR,
  IR_RANK_LOGICAL_AND,
  IR_RANK_OR,
  IR_RANK_XOR,
  IR_RANK_AND,
  IR_RANK_EQUALITY,
  IR_RANK_ORDER,
  IR_RANK_SHIFT,
  IR_RANK_SUM,
  IR_RANK_PRODUCT,
  IR_RANK_PREFIX,
  IR_RANK_POSTFIX
} ir_rank;

typedef struct ir_spelling {
  const char *text;
  ir_rank rank;
} ir_spelling;

typedef struct ir_style ir_style;
struct ir_style {
  pnt_ctx *ctx;
  const char *long_suffix;
  const char *(*var_name)(ir_style *style, const ir_var *var);
  const char *(*field_name)(ir_style *style, const ir_record *record, const ir_field *field);
  const char *(*type_name)(ir_style *style, const ir_type *type);
  /* Asked first, if set; a NULL text leaves the expression to the common rules. `is_place` says that only a member or
   * the address of it is wanted. */
  ir_spelling (*special)(ir_style *style, const ir_expr *expr, bool is_place);
};

/* The text, in parentheses if it binds more loosely than `rank`. */
const char *pnt_spell(ir_style *style, const ir_expr *expr, ir_rank rank);
/* By the common rules, whatever `special` says of this node. */
ir_spelling pnt_spell_plainly(ir_style *style, const ir_expr *expr);
/* With commas between. */
const char *pnt_spell_list(ir_style *style, ir_expr *const *exprs, int count);
/* `a = b`, `a += b` or `++a`. */
const char *pnt_spell_assignment(ir_style *style, const ir_expr *target, const ir_expr *value);
const char *pnt_spell_op(ir_op op);
const char *pnt_spell_string(pnt_ctx *ctx, const char *string);

#endif
