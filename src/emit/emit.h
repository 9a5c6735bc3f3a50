/* Prints a lowered module as one self-contained source file. It prints; it does not decide. */
#ifndef PNT_EMIT_EMIT_H
#define PNT_EMIT_EMIT_H

#include "abi/target.h"
#include "ir/module.h"

/* The same module always gives the same text. */
const char *pnt_emit(pnt_ctx *ctx, const ir_module *module, const pnt_target *target, bool no_fma);

#endif
