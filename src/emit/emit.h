/* Prints a lowered module as one self-contained source file. It prints; it does not decide. */
#ifndef PNT_EMIT_EMIT_H
#define PNT_EMIT_EMIT_H

#include "abi/target.h"
#include "ir/module.h"

/* Line directives that name the user's source. */
typedef enum pnt_lines {
  PNT_LINES_NONE,
  PNT_LINES_SPARSE, /* for people: where the user's line changes */
  PNT_LINES_EXACT   /* for compilers: wherever their own count would be wrong */
} pnt_lines;

/* The same module always gives the same text. */
const char *pnt_emit(pnt_ctx *ctx, const ir_module *module, const pnt_target *target, bool no_fma, pnt_lines lines);

#endif
