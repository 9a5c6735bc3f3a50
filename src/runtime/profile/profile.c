/* Reads the profilers' switches, times the spans of the host, and passes finished spans on. */
#include "runtime/profile/parts.h"

#include "base/context.h"
#include "device/cpu_teams.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Set once. */
static char *trace_path;
static bool wants_table, wants_nvtx;

/* Guards the process, the trace and the table. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pnt_process process;

/* ---- The process ---- */

static int find_rank(void) {
  static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID"};
  const char *text = NULL;
  for (int i = 0; i < PNT_COUNT(variables) && !text; ++i) text = getenv(variables[i]);
  /* Slurm gives the batch script a number too, but only the tasks of srun a step. */
  if (!text && getenv("SLURM_STEP_ID")) text = getenv("SLURM_PROCID");
  long rank = text ? strtol(text, NULL, 10) : -1;
  return rank >= 0 && rank <= INT_MAX ? (int)rank : -1;
}

static void before_fork(void) { pthread_mutex_lock(&lock); }

static void in_parent(void) { pthread_mutex_unlock(&lock); }

static void in_child(void) {
  process.id = getpid();
  process.is_forked = true;
  pnt_timelines_forget();
  pnt_trace_forget();
  pnt_table_forget();
  pthread_mutex_unlock(&lock);
}

static void print_table(void) {
  pthread_mutex_lock(&lock);
  pnt_table_print(&process);
  pnt_table_forget();
  pthread_mutex_unlock(&lock);
}

static bool is_timing(void) { return trace_path || wants_table; }

static void start(void) {
  const char *trace = getenv("PANTILE_TRACE"), *table = getenv("PANTILE_PROFILE");
  trace_path = trace && *trace ? strdup(trace) : NULL;
  wants_table = table && *table && strcmp(table, "0") != 0;
  wants_nvtx = pnt_nvtx_has_tool();
  if (!is_timing()) return;
  process = (pnt_process){.id = getpid(), .rank = find_rank()};
  pthread_atfork(before_fork, in_parent, in_child);
  if (wants_table) atexit(print_table);
}

bool pnt_profile_is_on(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  return is_timing() || wants_nvtx;
}

/* ---- Spans ---- */

void pnt_profile_report(const pnt_span *span, const char *device, pnt_track track) {
  pthread_mutex_lock(&lock);
  if (trace_path) pnt_trace_add(trace_path, &process, span, device, track);
  if (wants_table) pnt_table_add(span, device);
  pthread_mutex_unlock(&lock);
}

static bool queues(const pnt_stream *stream) { return stream && !stream->device->backend->is_synchronous; }

static bool is_range(const pnt_span *span) { return wants_nvtx && span->kind == PNT_SPAN_LAUNCH; }

void pnt_span_begin(pnt_span *span, pnt_stream *stream) {
  if (is_range(span)) pnt_nvtx_push(span->name);
  if (is_timing() && queues(stream)) pnt_timeline_begin(span, stream);
  else span->start = pnt_cpu_nanoseconds();
}

pnt_status pnt_span_end(pnt_span *span, const pnt_device *device, pnt_stream *stream, pnt_status status) {
  bool is_kept = status == PNT_OK || !stream;
  span->duration = pnt_cpu_nanoseconds() - span->start;
  if (span->pending) pnt_timeline_end(span, stream, is_kept);
  else if (is_kept && is_timing() && !queues(stream)) pnt_profile_report(span, device->name, (pnt_track){0});
  if (is_range(span)) pnt_nvtx_pop();
  return status;
}
