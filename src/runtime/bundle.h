/* Every program has a bundle: the one that it was loaded from, or one that takes note of its source. */
#ifndef PNT_RUNTIME_BUNDLE_H
#define PNT_RUNTIME_BUNDLE_H

#include "runtime/bundle_format.h"

/* What a program is made from: a bundle's bytes; else text, which messages call `path`; else a file of either kind. */
typedef struct pnt_program_source {
  const char *path, *text;
  const pnt_file *bundle;
} pnt_program_source;

/* Fills the bundle, whose `options` then are those that shape the program, and gives what the front end is to read.
 * `is_gpu` is the device's; a loaded bundle keeps its own, so that it is the same program everywhere. */
pnt_front_input pnt_bundle_start(pnt_ctx *ctx, pnt_bundle *bundle, const pnt_program_source *source,
                                 const pnt_build_options *given, bool is_gpu);

#endif
