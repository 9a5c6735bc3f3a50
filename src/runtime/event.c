/* Events. One that was never recorded counts as done. */
#include "runtime/event.h"

#include "runtime/program.h"

#include <stdlib.h>

pnt_status pnt_event_create(pnt_device *device, pnt_event **event) {
  PNT_REQUIRE(event);
  *event = NULL;
  PNT_REQUIRE(device);
  PNT_TRY(pnt_device_require_present(device));
  pnt_event *made = calloc(1, sizeof *made);
  if (!made) return pnt_out_of_memory();
  made->device = pnt_device_retain(device);
  *event = made;
  return PNT_OK;
}

static pnt_status query_native(const pnt_event *event, bool wait, bool *done) {
  *done = true;
  return event->native ? event->device->backend->event_query(event->device->self, event->native, wait, done) : PNT_OK;
}

/* Forgets the launch that the event reports. A copy of its records may still be queued, and must land before they are
 * put to another use, unless that use is later on the same stream. */
static pnt_status forget_launch(pnt_event *event, const pnt_stream *next_use) {
  pnt_outcome_clear(&event->outcome);
  if (!event->watched) return PNT_OK;
  bool done = false;
  pnt_status status = next_use == event->watched_on ? PNT_OK : query_native(event, true, &done);
  pnt_kernel_release(event->watched);
  event->watched = NULL;
  return status;
}

static void free_records(pnt_event *event) {
  if (event->pinned) event->device->backend->release(event->device->self, event->pinned, event->records);
  event->pinned = NULL;
  event->records = NULL;
  event->capacity = 0;
}

void pnt_event_free(pnt_event *event) {
  if (!event) return;
  pnt_device *device = event->device;
  if (forget_launch(event, NULL) != PNT_OK) pnt_log(PNT_LOG_WARNING, "%s", pnt_last_error());
  free_records(event);
  if (event->native) device->backend->event_destroy(device->self, event->native);
  free(event);
  pnt_device_free(device);
}

/* ---- Recording ---- */

static pnt_status grow_records(pnt_event *event, int count) {
  PNT_TRY(forget_launch(event, NULL));
  free_records(event);
  void *host = NULL;
  void *pinned = NULL;
  PNT_TRY(pnt_device_allocate(event->device, count * (int64_t)sizeof(pnt_failure), &host, &pinned));
  event->pinned = pinned;
  event->records = host;
  event->capacity = count;
  return PNT_OK;
}

pnt_status pnt_event_reserve(pnt_event *event, const pnt_kernel *kernel) {
  int count = kernel->summary->regions.count;
  pnt_lock_write(&event->lock);
  pnt_status status = count > event->capacity ? grow_records(event, count) : PNT_OK;
  pnt_unlock(&event->lock);
  return status;
}

static pnt_status record_native(pnt_event *event, const pnt_stream *stream) {
  return event->device->backend->event_record(event->device->self, stream->native, &event->native);
}

static pnt_status watch(pnt_event *event, pnt_stream *stream, pnt_kernel *kernel, int64_t offset) {
  PNT_TRY(forget_launch(event, stream));
  pnt_place from = {.memory = stream->records.memory, .offset = (size_t)offset};
  PNT_TRY(event->device->backend->copy(event->device->self, stream->native, (pnt_place){.host = event->records}, from,
                                       (size_t)kernel->summary->regions.count * sizeof(pnt_failure)));
  PNT_TRY(record_native(event, stream));
  event->watched = pnt_kernel_retain(kernel);
  event->watched_on = stream;
  return PNT_OK;
}

pnt_status pnt_event_record_watching(pnt_event *event, pnt_stream *stream, pnt_kernel *kernel, int64_t offset) {
  pnt_lock_write(&event->lock);
  pnt_status status = watch(event, stream, kernel, offset);
  pnt_unlock(&event->lock);
  return status;
}

pnt_status pnt_event_record_outcome(pnt_event *event, pnt_stream *stream, pnt_outcome *outcome) {
  pnt_lock_write(&event->lock);
  pnt_status status = forget_launch(event, NULL);
  if (status == PNT_OK) status = record_native(event, stream);
  event->outcome = *outcome;
  *outcome = (pnt_outcome){0};
  pnt_unlock(&event->lock);
  return status;
}

pnt_status pnt_event_record(pnt_event *event, pnt_stream *stream) {
  PNT_REQUIRE(event);
  PNT_TRY(pnt_stream_choose(event->device, stream, &stream));
  return pnt_event_record_outcome(event, stream, &(pnt_outcome){0});
}

/* ---- Waiting ---- */

static pnt_status report(const pnt_event *event) {
  if (!event->watched) return pnt_outcome_report(&event->outcome);
  pnt_outcome outcome = {0};
  for (int region = 0; region < event->watched->summary->regions.count; ++region)
    pnt_outcome_add(&outcome, event->watched, region, &event->records[region]);
  pnt_status status = pnt_outcome_report(&outcome);
  pnt_outcome_clear(&outcome);
  return status;
}

static pnt_status query(pnt_event *event, bool wait, bool *done) {
  pnt_lock_read(&event->lock);
  pnt_status status = query_native(event, wait, done);
  if (status == PNT_OK && *done) status = report(event);
  pnt_unlock(&event->lock);
  return status;
}

pnt_status pnt_event_query(pnt_event *event, bool *done) {
  PNT_REQUIRE(event);
  PNT_REQUIRE(done);
  return query(event, false, done);
}

pnt_status pnt_event_wait(pnt_event *event) {
  PNT_REQUIRE(event);
  bool done = false;
  return query(event, true, &done);
}

static pnt_status time_between(const pnt_event *start, const pnt_event *end, double *milliseconds) {
  if (!start->native || !end->native)
    return pnt_fail(PNT_ERROR_ARGUMENT, "the %s event has not been recorded", start->native ? "end" : "start");
  bool done = false;
  PNT_TRY(query_native(start, true, &done));
  PNT_TRY(query_native(end, true, &done));
  return start->device->backend->event_elapsed(start->device->self, start->native, end->native, milliseconds);
}

pnt_status pnt_event_elapsed(pnt_event *start, pnt_event *end, double *milliseconds) {
  PNT_REQUIRE(start);
  PNT_REQUIRE(end);
  PNT_REQUIRE(milliseconds);
  if (start->device != end->device) return pnt_fail(PNT_ERROR_ARGUMENT, "the two events belong to different devices");
  pnt_lock_read(&start->lock);
  if (end != start) pnt_lock_read(&end->lock);
  pnt_status status = time_between(start, end, milliseconds);
  if (end != start) pnt_unlock(&end->lock);
  pnt_unlock(&start->lock);
  return status;
}

pnt_status pnt_stream_wait_event(pnt_stream *stream, pnt_event *event) {
  PNT_REQUIRE(stream);
  PNT_REQUIRE(event);
  const pnt_device *device = stream->device;
  pnt_status status = PNT_OK;
  bool done = false;
  pnt_lock_read(&event->lock);
  /* Only the host can order the work of two devices. */
  if (event->device != device) status = query_native(event, true, &done);
  else if (event->native) status = device->backend->stream_wait_event(device->self, stream->native, event->native);
  pnt_unlock(&event->lock);
  return status;
}
