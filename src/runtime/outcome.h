/* What went wrong inside a kernel, kept from the launch until a wait reports it. */
#ifndef PNT_RUNTIME_OUTCOME_H
#define PNT_RUNTIME_OUTCOME_H

#include "abi/call.h"

#include <pantile.h>

/* Zeroed, nothing went wrong. */
typedef struct pnt_outcome {
  pnt_kernel *kernel; /* the first that failed; it is retained */
  pnt_failure record;
  int region; /* of the record's oversized nest */
} pnt_outcome;

/* Adds the record of one region's launch. Needs of the kernel that failed first are merged, so that one retry can cover
 * them all; failures of other kernels go to the log. Gives whether the record holds a failure. */
bool pnt_outcome_add(pnt_outcome *outcome, pnt_kernel *kernel, int region, const pnt_failure *record);

/* Its status, with the calling thread's message and pnt_last_scratch_needed set. */
pnt_status pnt_outcome_report(const pnt_outcome *outcome);

void pnt_outcome_clear(pnt_outcome *outcome);

#endif
