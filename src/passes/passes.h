/* The compiler's middle, as the runtime sees it. */
#ifndef PNT_PASSES_PASSES_H
#define PNT_PASSES_PASSES_H

#include "abi/target.h"
#include "ir/module.h"
#include "ir/variant.h"

typedef struct pnt_pass_options {
  const char *dump_after; /* pass names between commas, or "all"; may be NULL */
  const char *disabled;   /* likewise */
  bool fast_math, no_fma;
  int warp;        /* of CUDA and HIP source */
  bool has_warps;  /* the target can shuffle among that many threads */
  bool is_checked; /* for the `check` device, whose target is C */
  bool verify;     /* run the verifier after every pass */
} pnt_pass_options;

/* Fails, listing the names, if the options name a pass that no target has. */
void pnt_check_pass_names(pnt_ctx *ctx, const pnt_pass_options *options);

/* Takes a kernel in the source form apart; `kernel` is not changed. Does not return if it finds errors. */
const ir_summary *pnt_summarize(pnt_ctx *ctx, const ir_function *kernel, const pnt_pass_options *options);

/* Lowers one region for one key. The summary may belong to another context, and is not written to. */
ir_module *pnt_lower(pnt_ctx *ctx, const ir_summary *summary, int region, const int64_t *key, const pnt_target *target,
                     const pnt_pass_options *options);

#endif
