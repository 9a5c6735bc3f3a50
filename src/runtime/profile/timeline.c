/* Times queued work with an event before it and one after, on its own stream, so that its order does not change.
 *
 * The events are read once they are found done. They give each span's length, and its distance from the one before.
 * The host's clock gives bounds: a span starts after it was queued, and ends before it is found done. The first bound
 * is tight whenever the stream was idle, which ties the two clocks together without a wait. */
#include "runtime/profile/parts.h"

#include "base/checked.h"
#include "device/cpu_teams.h"

#include <stdlib.h>
#include <string.h>

typedef struct pnt_pending {
  struct pnt_pending *next;
  struct pnt_timeline *line;
  void *before, *after;
  pnt_span span;
  char name[];
} pnt_pending;

typedef struct pnt_timeline {
  struct pnt_timeline *next;
  const pnt_stream *stream;
  int track;

  /* Held from one event to the other too, so that no other thread's work comes between them. */
  pthread_mutex_t lock;
  pnt_pending *first, **end;
  void *last_event; /* after the last span that was reported */
  int64_t last_time;
} pnt_timeline;

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static pnt_timeline *timelines;

/* ---- Reading the events ---- */

static void destroy_event(const pnt_device *device, void *event) {
  if (event) device->backend->event_destroy(device->self, event);
}

static void discard(const pnt_device *device, pnt_pending *pending) {
  destroy_event(device, pending->before);
  destroy_event(device, pending->after);
  free(pending);
}

static bool measure(const pnt_device *device, void *from, void *to, int64_t *nanoseconds) {
  double milliseconds = 0;
  if (device->backend->event_elapsed(device->self, from, to, &milliseconds) != PNT_OK) return false;
  *nanoseconds = pnt_max((int64_t)(milliseconds * 1e6), 0);
  return true;
}

static void report(pnt_timeline *line, pnt_pending *pending) {
  const pnt_device *device = line->stream->device;
  pnt_span *span = &pending->span;
  int64_t gap = 0;
  if (!measure(device, pending->before, pending->after, &span->duration)) return;
  if (line->last_event && !measure(device, line->last_event, pending->before, &gap)) return;
  int64_t start = pnt_min(pnt_max(span->start, line->last_time + gap), pnt_cpu_nanoseconds() - span->duration);
  span->start = pnt_max(start, line->last_time);
  pnt_profile_report(span, device->name, (pnt_track){line->track, !line->last_event});

  destroy_event(device, line->last_event);
  line->last_event = pending->after;
  line->last_time = span->start + span->duration;
  pending->after = NULL;
}

/* The timeline's lock is held. */
static void collect(pnt_timeline *line, bool wait) {
  const pnt_device *device = line->stream->device;
  while (line->first) {
    pnt_pending *pending = line->first;
    bool done = false;
    pnt_status status = device->backend->event_query(device->self, pending->after, wait, &done);
    if (status == PNT_OK && !done) return;
    if (status == PNT_OK) report(line, pending);
    line->first = pending->next;
    discard(device, pending);
  }
  line->end = &line->first;
}

static void lock_and_collect(pnt_timeline *line, bool wait) {
  pthread_mutex_lock(&line->lock);
  collect(line, wait);
  pthread_mutex_unlock(&line->lock);
}

/* ---- The list ---- */

static void collect_at_exit(void) {
  pthread_mutex_lock(&list_lock);
  for (pnt_timeline *line = timelines; line; line = line->next) lock_and_collect(line, true);
  pthread_mutex_unlock(&list_lock);
}

/* Handlers run last first. One for each back end, set once its driver has started, so runs before the driver stops. */
static void watch_for_exit(const pnt_backend *backend) {
  static const pnt_backend *watched[8];
  size_t place = 0;
  while (place + 1 < sizeof watched / sizeof *watched && watched[place] && watched[place] != backend) ++place;
  if (watched[place] != backend) atexit(collect_at_exit);
  watched[place] = backend;
}

/* The list's lock is held. */
static pnt_timeline **link_to(const pnt_stream *stream) {
  pnt_timeline **link = &timelines;
  while (*link && (*link)->stream != stream) link = &(*link)->next;
  return link;
}

/* NULL if there is none and memory is exhausted. */
static pnt_timeline *timeline_of(const pnt_stream *stream) {
  static int tracks;
  pthread_mutex_lock(&list_lock);
  pnt_timeline **link = link_to(stream), *line = *link ? *link : calloc(1, sizeof *line);
  if (line && !*link) {
    *line = (pnt_timeline){.stream = stream, .track = ++tracks, .end = &line->first};
    pthread_mutex_init(&line->lock, NULL);
    watch_for_exit(stream->device->backend);
    *link = line;
  }
  pthread_mutex_unlock(&list_lock);
  return line;
}

/* No driver serves the child, so the events are left alone. */
void pnt_timelines_forget(void) {
  pthread_mutex_init(&list_lock, NULL);
  timelines = NULL;
}

void pnt_profile_collect(pnt_stream *stream, bool is_last) {
  pthread_mutex_lock(&list_lock);
  pnt_timeline **link = link_to(stream), *line = *link;
  if (line && is_last) *link = line->next;
  pthread_mutex_unlock(&list_lock);
  if (!line) return;
  lock_and_collect(line, is_last);
  if (!is_last) return;
  destroy_event(stream->device, line->last_event);
  pthread_mutex_destroy(&line->lock);
  free(line);
}

/* ---- Spans ---- */

static bool record(const pnt_stream *stream, void **event) {
  return stream->device->backend->event_record(stream->device->self, stream->native, event) == PNT_OK;
}

void pnt_timeline_begin(pnt_span *span, pnt_stream *stream) {
  pnt_timeline *line = timeline_of(stream);
  size_t length = strlen(span->name);
  pnt_pending *pending = line ? calloc(1, sizeof *pending + length + 1) : NULL;
  if (!pending) return;
  pending->line = line;
  pending->span = *span;
  pending->span.name = memcpy(pending->name, span->name, length);
  pthread_mutex_lock(&line->lock);
  pending->span.start = pnt_cpu_nanoseconds();
  if (record(stream, &pending->before)) {
    span->pending = pending;
    return;
  }
  pthread_mutex_unlock(&line->lock);
  discard(stream->device, pending);
}

void pnt_timeline_end(pnt_span *span, pnt_stream *stream, bool is_kept) {
  pnt_pending *pending = span->pending;
  pnt_timeline *line = pending->line;
  if (is_kept && record(stream, &pending->after)) {
    *line->end = pending;
    line->end = &pending->next;
    collect(line, false);
  } else {
    discard(stream->device, pending);
  }
  pthread_mutex_unlock(&line->lock);
}
