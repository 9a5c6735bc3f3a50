/* Turns the failure records that kernels write into a status and a message. */
#include "runtime/outcome.h"

#include "runtime/program.h"

#include <stdio.h>
#include <string.h>

static _Thread_local pnt_scratch last_needed[2];

bool pnt_outcome_add(pnt_outcome *outcome, pnt_kernel *kernel, int region, const pnt_failure *record) {
  static const pnt_failure none;
  if (memcmp(record, &none, sizeof none) == 0) return false;
  if (!outcome->kernel) outcome->kernel = pnt_kernel_retain(kernel);
  if (outcome->kernel != kernel) {
    pnt_log(PNT_LOG_WARNING, "kernel '%s' failed too, before the failure of '%s' was reported", kernel->summary->name,
            outcome->kernel->summary->name);
    return true;
  }
  for (int level = 0; level < 2; ++level)
    for (int per_thread = 0; per_thread < 2; ++per_thread) {
      uint32_t *needed = &outcome->record.needed[level][per_thread];
      if (record->needed[level][per_thread] > *needed) *needed = record->needed[level][per_thread];
    }
  if (!outcome->record.oversized_nest) {
    outcome->record.oversized_nest = record->oversized_nest;
    outcome->region = region;
  }
  return true;
}

static pnt_status report_nest(const pnt_outcome *outcome) {
  const ir_summary *summary = outcome->kernel->summary;
  const ir_region *region = &summary->regions.items[outcome->region];
  uint32_t nest = outcome->record.oversized_nest - 1;
  /* A kernel that writes out of bounds can leave anything in the record. */
  pnt_loc loc = nest < (uint32_t)region->nests.count ? region->nests.items[nest].loc : region->loc;
  return pnt_fail_at(PNT_ERROR_SIZE, loc,
                     "in kernel '%s', this nest had more threads than @max_inner_dims allows, and was skipped",
                     summary->name);
}

static pnt_status report_arenas(const pnt_outcome *outcome) {
  char list[256] = "";
  int length = 0;
  for (int level = 0; level < 2; ++level) {
    uint64_t bytes[2];
    for (int per_thread = 0; per_thread < 2; ++per_thread) {
      bytes[per_thread] = (uint64_t)outcome->record.needed[level][per_thread] * PNT_FAILURE_UNIT;
      if (bytes[per_thread])
        length += snprintf(list + length, sizeof list - (size_t)length, "%s%llu bytes for each %s at level %d",
                           length ? " and " : "", (unsigned long long)bytes[per_thread], per_thread ? "thread" : "team",
                           level);
    }
    last_needed[level] = (pnt_scratch){bytes[0], bytes[1]};
  }
  return pnt_fail(PNT_ERROR_SCRATCH, "an allocation failed in kernel '%s': it needs at least %s",
                  outcome->kernel->summary->name, list);
}

pnt_status pnt_outcome_report(const pnt_outcome *outcome) {
  if (!outcome->kernel) return PNT_OK;
  return outcome->record.oversized_nest ? report_nest(outcome) : report_arenas(outcome);
}

/* In this order, a fork between the two leaves the child no reference that was given up. */
void pnt_outcome_clear(pnt_outcome *outcome) {
  pnt_kernel *kernel = outcome->kernel;
  *outcome = (pnt_outcome){0};
  if (kernel) pnt_kernel_release(kernel);
}

void pnt_last_scratch_needed(pnt_scratch needed[2]) {
  if (needed) memcpy(needed, last_needed, sizeof last_needed);
}
