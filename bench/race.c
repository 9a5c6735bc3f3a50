/* Runs a race. Each timing follows an untimed run of the same entry, so that none pays for the dirty cache lines or
 * the spinning threads that its neighbour left, and on a GPU the stream is already busy when the clock starts.
 * A slow entry is too long to notice those, and is timed in fewer rounds, spread over the race. */
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOW_MS = 50, ENTRY_BUDGET_MS = 300, FEWEST_ROUNDS = 3 };

char *bench_failure(pnt_status status) { return status == PNT_OK ? NULL : bench_format("%s", pnt_last_error()); }

bench_entry *bench_race_add(bench_race *race, const char *peer, const char *variant, size_t state_bytes) {
  if (!bench_suite_wants_peer(race->suite, peer)) return NULL;
  if (race->count == BENCH_MAX_ENTRIES) bench_fail("%s has too many entries", race->name);
  bench_entry *entry = &race->entries[race->count++];
  *entry = (bench_entry){bench_format("%s", peer), bench_format("%s", variant), .state = bench_alloc(state_bytes, 1),
                         .times = bench_alloc((size_t)race->suite->rounds, sizeof(double))};
  return entry;
}

/* ---- Timing ---- */

static char *wait_for(const bench_entry *entry) {
  return entry->device ? bench_failure(pnt_stream_wait(pnt_device_stream(entry->device))) : NULL;
}

static char *run_batch(bench_entry *entry, int batch) {
  char *failure = NULL;
  for (int i = 0; i < batch && !failure; i++) failure = entry->run(entry);
  return failure;
}

static char *time_by_events(bench_entry *entry, int batch, double *milliseconds) {
  pnt_stream *stream = pnt_device_stream(entry->device);
  pnt_event *start = NULL, *end = NULL;
  char *failure = bench_failure(pnt_event_create(entry->device, &start));
  if (!failure) failure = bench_failure(pnt_event_create(entry->device, &end));
  if (!failure) failure = entry->run(entry);
  if (!failure) failure = bench_failure(pnt_event_record(start, stream));
  if (!failure) failure = run_batch(entry, batch);
  if (!failure) failure = bench_failure(pnt_event_record(end, stream));
  if (!failure) failure = bench_failure(pnt_event_elapsed(start, end, milliseconds));
  pnt_event_free(start);
  pnt_event_free(end);
  return failure;
}

static char *time_by_host(bench_entry *entry, int batch, bool with_wait, double *milliseconds) {
  char *failure = entry->times[0] > SLOW_MS ? NULL : entry->run(entry);
  if (!failure) failure = wait_for(entry);
  if (!failure && entry->before) failure = entry->before(entry);
  double start = bench_now_ms();
  for (int i = 0; i < batch && !failure; i++) {
    failure = entry->run(entry);
    if (!failure && with_wait) failure = wait_for(entry);
  }
  *milliseconds = bench_now_ms() - start;
  return failure ? failure : wait_for(entry);
}

static void time_entry(const bench_race *race, bench_entry *entry) {
  int batch = race->batch && !race->suite->small ? race->batch : 1;
  double total = 0;
  entry->failure = race->clock == BENCH_EVENTS ? time_by_events(entry, batch, &total)
                                               : time_by_host(entry, batch, race->clock == BENCH_HOST, &total);
  entry->times[entry->timed++] = total / batch;
}

static bool takes_turn(const bench_race *race, const bench_entry *entry, int round) {
  if (round == 0 || race->clock != BENCH_HOST || entry->times[0] <= SLOW_MS) return true;
  return entry->timed * race->suite->rounds <= round * (int)fmax(FEWEST_ROUNDS, ENTRY_BUDGET_MS / entry->times[0]);
}

static int compare_doubles(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static void measure(bench_race *race) {
  int rounds = race->suite->rounds;
  bench_entry *end = race->entries + race->count;
  for (bench_entry *entry = race->entries; entry < end; entry++)
    if (!entry->failure && entry->verify) entry->failure = entry->verify(entry);
  for (int round = 0; round < rounds; round++)
    for (bench_entry *entry = race->entries; entry < end; entry++)
      if (!entry->failure && takes_turn(race, entry, round)) time_entry(race, entry);
  for (bench_entry *entry = race->entries; entry < end; entry++) {
    qsort(entry->times, (size_t)entry->timed, sizeof(double), compare_doubles);
    entry->median_ms = (entry->times[(entry->timed - 1) / 2] + entry->times[entry->timed / 2]) / 2;
  }
}

/* ---- Reporting ---- */

/* The least time that the machine's peaks allow; 0 if they are not known. */
static double roofline_ms(const bench_race *race) {
  const bench_suite *suite = race->suite;
  if (suite->peak_bytes == 0 || suite->peak_flops == 0) return 0;
  return fmax(race->bytes / suite->peak_bytes, race->flops / suite->peak_flops) * 1e3;
}

static void record(const bench_race *race) {
  json_t *entries = json_array();
  for (const bench_entry *entry = race->entries; entry < race->entries + race->count; entry++) {
    json_t *object = json_pack("{s:s, s:s}", "peer", entry->peer, "variant", entry->variant);
    json_array_append_new(entries, object);
    if (entry->failure) {
      json_object_set_new(object, "failure", json_string(entry->failure));
      continue;
    }
    json_object_set_new(object, "median_ms", json_real(entry->median_ms));
    json_object_set_new(object, "least_ms", json_real(entry->times[0]));
    json_object_set_new(object, "most_ms", json_real(entry->times[entry->timed - 1]));
  }
  bench_suite_record(race->suite, "races",
                     json_pack("{s:s, s:s?, s:f, s:f, s:f, s:o}", "name", race->name, "series", race->series, "bytes",
                               race->bytes, "flops", race->flops, "roofline_ms", roofline_ms(race), "entries",
                               entries));
}

static void print_figure(double value, int width, int decimals) {
  if (value > 0) printf(" %*.*f", width, decimals, value);
  else printf(" %*s", width, "-");
}

static void print(const bench_race *race) {
  double base_ms = bench_suite_best_ms(race->suite, race->name, race->entries[0].peer);
  printf("\n%-46s %10s %7s %8s %8s %10s\n", race->name, "ms", "ratio", "GB/s", "GFLOP/s", "% roofline");
  for (const bench_entry *entry = race->entries; entry < race->entries + race->count; entry++) {
    printf("  %-26s %-17s", entry->peer, entry->variant);
    if (entry->failure) {
      printf(" FAILED: %s\n", entry->failure);
      continue;
    }
    printf(" %10.4g", entry->median_ms);
    print_figure(base_ms > 0 ? entry->median_ms / base_ms : 0, 7, 2);
    print_figure(race->bytes / entry->median_ms / 1e6, 8, 1);
    print_figure(race->flops / entry->median_ms / 1e6, 8, 1);
    print_figure(100 * roofline_ms(race) / entry->median_ms, 10, 0);
    putchar('\n');
  }
}

void bench_race_run(bench_race *race) {
  if (!race->count) return;
  measure(race);
  record(race);
  print(race);
  for (bench_entry *entry = race->entries; entry < race->entries + race->count; entry++) {
    race->suite->failed |= entry->failure != NULL;
    if (entry->release) entry->release(entry->state);
    free(entry->state);
    free(entry->peer);
    free(entry->variant);
    free(entry->failure);
    free(entry->times);
  }
  race->count = 0;
}
