/* The native build, in which the device's own compiler gets a kernel of CUDA or HIP source. Such a kernel has the
 * summary of an empty one with its parameters, and one variant, which is cached and bundled like any other. */
#ifndef PNT_RUNTIME_NATIVE_H
#define PNT_RUNTIME_NATIVE_H

#include "runtime/program.h"

/* Makes the input that of a native build for the program's device. Does not return if that has no such compiler. */
void pnt_native_start(pnt_program *program, pnt_front_input *input);

/* These run under a context. */
const ir_summary *pnt_native_summarize(pnt_program *program, const char *name, const char **text);
const ir_module *pnt_native_module(pnt_ctx *ctx, const ir_summary *summary);

#endif
