/* Bank conflicts in a planned launch, for hardware with 32 banks of 4 bytes. */
#ifndef PNT_PLAN_BANKS_H
#define PNT_PLAN_BANKS_H

#include "plan/plan.h"

typedef PNT_LIST(pnt_conflict_info) pnt_conflicts;

/* The accesses to level 0 that conflict, or whose addresses depend on data, in the order in which they are met. `unset`
 * marks the parameters that the frame has no value for. */
pnt_conflicts pnt_find_conflicts(pnt_ctx *ctx, const ir_summary *summary, const pnt_launch_plan *plan,
                                 const unsigned char *frame, const bool *unset);

#endif
