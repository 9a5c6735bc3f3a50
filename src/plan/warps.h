/* Runs sample warps of a launch's first team, without memory, to see which bytes of level 0 their lanes touch together.
 */
#ifndef PNT_PLAN_WARPS_H
#define PNT_PLAN_WARPS_H

#include "base/map.h"
#include "ir/value.h"
#include "plan/plan.h"

/* Lanes whose accesses meet in the banks; a wave of 64 is served as two halves. */
enum { PNT_WARP = 32 };

/* What a pointer points into, if it is not an array of the region. */
enum { PNT_OBJECT_OTHER = -1, PNT_OBJECT_ARENA = -2 };

/* A scalar in each lane. A pointer is a byte offset into `object`. */
typedef struct pnt_lanes {
  ir_value lane[PNT_WARP];
  uint32_t known; /* a bit for each lane whose value does not depend on data */
  int object;
} pnt_lanes;

typedef void pnt_warp_visitor(ir_expr *place, const pnt_lanes *address, uint32_t active, bool is_write, void *data);

typedef struct pnt_warp_run {
  const ir_region *region;
  const pnt_launch_plan *plan;
  const unsigned char *frame;
  pnt_map unset;           /* the variables in the frame whose values are not known */
  pnt_warp_visitor *visit; /* gets each access by threads to a shared array or the team's arena */
  void *data;
} pnt_warp_run;

void pnt_run_warps(pnt_ctx *ctx, const pnt_warp_run *run);

#endif
