/* The variants in a program's bundle: naming them, finding the one that serves a launch, and saying why none does. */
#ifndef PNT_RUNTIME_BUNDLED_H
#define PNT_RUNTIME_BUNDLED_H

#include "runtime/call.h"

/* The record for a variant that has been built. It refers to the variant's binary. */
pnt_bundled pnt_bundled_of(pnt_ctx *ctx, const pnt_kernel *kernel, int region, const pnt_variant *variant);

/* The variant that this release built for this machine and key, or NULL. With `code`, it was compiled from that text,
 * and only then may it be run. */
const pnt_bundled *pnt_bundled_find(const pnt_kernel *kernel, int region, const int64_t *key,
                                    const pnt_cache_key *code);

/* Sets the thread's message to why there is no such variant. Gives PNT_ERROR_UNAVAILABLE, memory permitting. */
pnt_status pnt_bundled_fail(const pnt_kernel *kernel, int region, const int64_t *key);

/* Plans the region's step for a variant that the bundle holds, if there is one. Otherwise the step's frame is as it
 * was, and its plan is void. `would_specialize` is the choice that the program would make without a bundle. */
bool pnt_bundled_plan(pnt_call *call, int region, const pnt_plan_request *request, bool would_specialize);

#endif
