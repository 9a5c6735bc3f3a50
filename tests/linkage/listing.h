/* The instructions that the chosen toolchain gives, as text. */
#ifndef LINKAGE_LISTING_H
#define LINKAGE_LISTING_H

#include "backends/rig.h"

/* PTX, or a disassembled code object. The caller frees it. */
char *listing_of(pnt_compile_job job);

/* Fails the test unless some line matches the extended regular expression, or with `wanted` false, none does. */
void expect_line(const char *listing, const char *pattern, bool wanted);

#endif
