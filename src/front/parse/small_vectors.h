/* Operators and functions on float3 and its kin. A number beside a vector is converted to the type of its members. */
#ifndef PNT_FRONT_PARSE_SMALL_VECTORS_H
#define PNT_FRONT_PARSE_SMALL_VECTORS_H

#include "front/parse/parser.h"

/* A struct of the user's own is none, whatever its name. */
bool pnt_is_small_vector(parser *p, const ir_type *type);
static inline bool pnt_small_vector_has_op(parser *p, ir_op op, operand o) {
  return op >= IR_ADD && op <= IR_DIV && pnt_is_small_vector(p, o.expr->type);
}

operand pnt_small_vector_sign(parser *p, const pnt_token *token, operand o);
operand pnt_small_vector_binary(parser *p, ir_op op, const pnt_token *token, operand left, operand right);
/* target op= value, where the target is known to be assignable. */
operand pnt_small_vector_update(parser *p, ir_op op, const pnt_token *token, operand target, operand value);
/* dot, length, normalize, cross and clamp. Gives false, having consumed nothing, for any other name. */
bool pnt_parse_vector_function(parser *p, const pnt_token *name, operand *result);

#endif
