/* The values of numbers and character constants, for #if and for the parser. */
#ifndef PNT_FRONT_CONSTANT_H
#define PNT_FRONT_CONSTANT_H

#include "front/token.h"

typedef struct pnt_constant {
  ir_type_kind kind; /* IR_VOID after an error, which has been reported */
  bool has_u_suffix;
  int64_t integer;
  double real;
} pnt_constant;

pnt_constant pnt_constant_parse(pnt_ctx *ctx, const pnt_token *token);

#endif
