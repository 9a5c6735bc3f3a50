/* What the parts of the profiler share. */
#ifndef PNT_RUNTIME_PROFILE_PARTS_H
#define PNT_RUNTIME_PROFILE_PARTS_H

#include "runtime/profile/profile.h"

/* Where a span ran. */
typedef struct pnt_track {
  int number;  /* of a stream, from 1; 0 for the calling thread */
  bool is_new; /* it is the stream's first span */
} pnt_track;

/* profile.c. Hands a timed span to the trace and the table. */
void pnt_profile_report(const pnt_span *span, const char *device, pnt_track track);

/* timeline.c: spans on a device that queues work. */
void pnt_timeline_begin(pnt_span *span, pnt_stream *stream);
void pnt_timeline_end(pnt_span *span, pnt_stream *stream, bool is_kept);
void pnt_timelines_forget(void); /* in the child of a fork */

/* Who writes. */
typedef struct pnt_process {
  int id;
  int rank; /* -1 outside an MPI job */
  bool is_forked;
} pnt_process;

/* trace.c and table.c. One thread calls these at a time. To forget is to drop what the parent of a fork had. */
void pnt_trace_add(const char *path, const pnt_process *process, const pnt_span *span, const char *device,
                   pnt_track track);
void pnt_trace_forget(void);
void pnt_table_add(const pnt_span *span, const char *device);
void pnt_table_print(const pnt_process *process);
void pnt_table_forget(void);

/* nvtx.c */
bool pnt_nvtx_has_tool(void);
void pnt_nvtx_push(const char *name);
void pnt_nvtx_pop(void);

#endif
