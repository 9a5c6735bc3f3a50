/* The arrays in which a GPU's warps hand in their parts of a reduction or scan. Statements share them by type. */
#ifndef PNT_PASSES_PARTIALS_H
#define PNT_PASSES_PARTIALS_H

#include "ir/summary.h"

typedef PNT_LIST(const ir_type *) ir_types;

/* The element type of each array that a team-level statement needs: one for a scan; one for each reduction, followed,
 * if that has no identity, by one of flags that say which parts exist. */
ir_types pnt_partial_types(pnt_ctx *ctx, const ir_stmt *stmt);

/* The number of the array that serves entry `index` of such a list, or -1 if the region has none yet. */
int pnt_partials_array(const ir_region *region, const ir_types *types, int index);

#endif
