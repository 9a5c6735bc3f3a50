/* Checks a call's arguments against a kernel's signature. */
#ifndef PNT_RUNTIME_ARGUMENTS_H
#define PNT_RUNTIME_ARGUMENTS_H

#include "runtime/program.h"

/* Writes the parameters to their places in `frame`. For a launch `needed` is NULL, and every argument must be set. For
 * a query it marks the scalars that must be, and NULL `args` leave them all unset. */
pnt_status pnt_arguments_bind(const pnt_kernel *kernel, const pnt_arg *args, size_t count, const bool *needed,
                              unsigned char *frame);

/* The parameter whose buffer the pointer at `place` in a frame points into, and how many bytes in; -1 for none. */
int pnt_frame_buffer(const pnt_kernel *kernel, const unsigned char *place, int64_t *offset);

/* The largest value of an integer type. */
uint64_t pnt_integer_max(pnt_type type);

#endif
