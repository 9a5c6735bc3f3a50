/* The checker, as the runtime sees it. */
#ifndef PNT_DEVICE_CHECK_CHECK_H
#define PNT_DEVICE_CHECK_CHECK_H

#include "abi/call.h"
#include "abi/check_map.h"
#include "device/device.h"

/* What the launches of one call have found. Zeroed, it is empty. */
typedef struct pnt_findings {
  pnt_ctx ctx;
  PNT_LIST(struct check_finding *) list;
  uint64_t extern_bytes; /* what the accesses past the end of an extern array would need */
} pnt_findings;

/* Words the findings, after the last launch. They then refer to nothing outside `ctx`. Gives PNT_ERROR_FINDINGS, with
 * their text as the message, if there are any. */
pnt_status pnt_findings_report(pnt_findings *findings, const char *kernel);
const pnt_finding_info *pnt_findings_get(const pnt_findings *findings, size_t index);

/* A buffer or a slice. */
typedef struct pnt_check_buffer {
  pnt_origin origin;
  char *start; /* NULL for a null argument */
  uint64_t bytes;
  int arg; /* the argument of the entry point that points into it, or -1 */
  bool is_written;
} pnt_check_buffer;

/* What a checked launch needs besides its arguments. */
typedef struct pnt_check_job {
  const char *kernel;
  const pnt_check_map *map;
  int checker_arg; /* the argument that takes the pnt_checker */
  int64_t teams[3];
  int64_t grid[3], block[3];               /* of a CUDA or HIP kernel */
  int64_t shape[3];                        /* the box of threads that have exclusives */
  const int64_t *const *extents;           /* of each of the region's arrays */
  int64_t arena_offset[4], arena_bytes[4]; /* by 2 * level + is per thread */
  int arena_align;
  const pnt_check_buffer *buffers; /* the arguments; then, if the code may reach any buffer, all of the device's */
  int buffer_count;
  pnt_findings *findings;
} pnt_check_job;

/* Runs the launch in the calling thread, and adds to its job's findings. It fails only for want of memory. */
pnt_status pnt_check_run(pnt_cpu_entry *entry, const pnt_backend_launch *launch);

#endif
