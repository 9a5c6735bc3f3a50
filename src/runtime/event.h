/* An event, and the failures that it reports of the launch that recorded it. */
#ifndef PNT_RUNTIME_EVENT_H
#define PNT_RUNTIME_EVENT_H

#include "runtime/stream.h"

struct pnt_event {
  pnt_device *device;
  pnt_lock lock;       /* recording writes; waiting only reads, so that a query never waits behind a wait */
  void *native;        /* NULL until it is first recorded */
  pnt_outcome outcome; /* of a launch that had finished by then */

  /* A queued launch that may fail copies its records here, one for each region. */
  pnt_kernel *watched;
  const pnt_stream *watched_on; /* only compared: it may be gone */
  void *pinned;
  pnt_failure *records;
  int capacity;
};

/* Makes room for a kernel's records before anything of it is queued. */
pnt_status pnt_event_reserve(pnt_event *event, const pnt_kernel *kernel);

/* Records the event after a call whose failure records are at `offset` in the stream's. */
pnt_status pnt_event_record_watching(pnt_event *event, pnt_stream *stream, pnt_kernel *kernel, int64_t offset);

/* Records the event after a call whose outcome is known, and takes that over. */
pnt_status pnt_event_record_outcome(pnt_event *event, pnt_stream *stream, pnt_outcome *outcome);

#endif
