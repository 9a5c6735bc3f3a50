/* What the runtime tells the profilers: PANTILE_TRACE, PANTILE_PROFILE and NVTX.
 *
 * Only a device whose `is_profiled` is set gets here, so with all three off a call pays for one test. Nothing here
 * fails, and nothing waits for a device before its stream is freed or the process ends. */
#ifndef PNT_RUNTIME_PROFILE_PROFILE_H
#define PNT_RUNTIME_PROFILE_PROFILE_H

#include "runtime/stream.h"

typedef enum pnt_span_kind {
  PNT_SPAN_PARSE,   /* source to summaries */
  PNT_SPAN_BUILD,   /* getting one variant, from the cache or otherwise */
  PNT_SPAN_COMPILE, /* the compiler's part of a build */
  PNT_SPAN_COPY,
  PNT_SPAN_LAUNCH
} pnt_span_kind;

enum { PNT_SPAN_FIGURES = 6 };

/* One piece of work. Its maker sets what comes before `start`. */
typedef struct pnt_span {
  pnt_span_kind kind;
  const char *name;
  int64_t level_bytes[2]; /* of a launch, for one team */
  struct {
    const char *key; /* a literal; NULL ends the list */
    int64_t value;
  } figures[PNT_SPAN_FIGURES];

  int64_t start, duration; /* nanoseconds, on the clock of pnt_cpu_nanoseconds */
  struct pnt_pending *pending;
} pnt_span;

/* Whether any profiler is on. The first call reads the environment. */
bool pnt_profile_is_on(void);

/* One thread calls both, around the work. `stream` is the one that the work is queued on, or NULL for the host's own.
 * A span on a stream is dropped unless `status` is PNT_OK; pnt_span_end gives `status` back. */
void pnt_span_begin(pnt_span *span, pnt_stream *stream);
pnt_status pnt_span_end(pnt_span *span, const pnt_device *device, pnt_stream *stream, pnt_status status);

/* Sets `status` to that of `call`, which is the host's own work for the device. */
#define PNT_SPAN(status, device, span_kind, span_name, call)                                                           \
  do {                                                                                                                 \
    pnt_span span = {.kind = (span_kind), .name = (span_name)};                                                        \
    if ((device)->is_profiled) pnt_span_begin(&span, NULL);                                                            \
    (status) = (call);                                                                                                 \
    if ((device)->is_profiled) pnt_span_end(&span, device, NULL, status);                                              \
  } while (0)

/* Reports the stream's spans that have finished; with `is_last` all of them, for a stream about to be freed. */
void pnt_profile_collect(pnt_stream *stream, bool is_last);

#endif
