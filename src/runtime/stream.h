/* A stream, and the memory that it lends to the launches queued on it. */
#ifndef PNT_RUNTIME_STREAM_H
#define PNT_RUNTIME_STREAM_H

#include "runtime/outcome.h"
#include "runtime/pool.h"

/* Device memory, and as much pinned host memory for copies to and from it. */
typedef struct pnt_mirror {
  void *memory, *pinned;
  char *host;
  int64_t bytes, used;
} pnt_mirror;

/* The failure records of one kernel's launches: one for each region, from `offset` in the stream's records. */
typedef struct pnt_watch {
  pnt_kernel *kernel;
  int64_t offset;
  bool is_private; /* to one call, whose event reports it */
} pnt_watch;

struct pnt_stream {
  pnt_device *device;
  _Atomic(pnt_stream *) next;
  void *native;
  bool is_wrapped;
  pnt_pool pool;

  /* Whether a wait has anything to look at below. */
  atomic_bool has_news;

  /* Guards the rest. On a GPU, a call that uses the pool, staging or records holds it while it queues its launches. */
  pnt_lock lock;
  pnt_outcome outcome;
  pnt_mirror staging, records;
  pnt_watch *watches;
  int watch_count;
};

/* A stream that holds no reference to its device. */
pnt_status pnt_stream_open(pnt_device *device, pnt_stream **stream);
void pnt_stream_close(pnt_stream *stream);

/* Gives `stream`, or the device's if it is NULL; fails if it belongs to another device. */
pnt_status pnt_stream_choose(pnt_device *device, pnt_stream *stream, pnt_stream **chosen);

/* Keeps the record of a launch that has finished for the next wait. */
void pnt_stream_note_failure(pnt_stream *stream, pnt_kernel *kernel, int region, const pnt_failure *record);

/* The caller of these three holds the stream's lock. */

/* Gives the offset in `records.memory` of a failure record for each of the kernel's regions. */
pnt_status pnt_stream_watch(pnt_stream *stream, pnt_kernel *kernel, bool is_private, int64_t *offset);
/* Makes sure that a launch can stage `bytes`, the sum of pnt_staged_bytes over its values. */
pnt_status pnt_stream_reserve_staging(pnt_stream *stream, int64_t bytes);
/* Queues a copy of a value to `staging.memory` at `offset`. `bytes_left` is what the launch has yet to stage, with this
 * value. */
pnt_status pnt_stream_stage(pnt_stream *stream, const void *value, int64_t size, int64_t bytes_left, int64_t *offset);

/* The room that a value takes in staging, which keeps the next one aligned. */
static inline int64_t pnt_staged_bytes(int64_t size) { return (size + 255) & ~INT64_C(255); }

#endif
