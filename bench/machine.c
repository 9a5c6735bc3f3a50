/* Enters the routines of peers/machine.c in races. */
#include "machine.h"

#include "peers/c_peers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COPY_BYTES = 128 << 20, SMALL_COPY_BYTES = 1 << 16, CACHE_LINE = 64, LAUNCH_BATCH = 2000 };

typedef struct copy {
  void (*function)(void *to, const void *from, size_t bytes);
  void *to, *from;
  size_t bytes;
} copy;

static char *run_copy(bench_entry *entry) {
  const copy *state = entry->state;
  state->function(state->to, state->from, state->bytes);
  return NULL;
}

static char *verify_copy(bench_entry *entry) {
  const copy *state = entry->state;
  memset(state->to, 0, state->bytes);
  state->function(state->to, state->from, state->bytes);
  return memcmp(state->to, state->from, state->bytes) ? bench_format("WRONG: the copy differs") : NULL;
}

static void add_copy(bench_race *race, const char *variant, copy state) {
  bench_entry *entry = bench_race_add(race, "machine", variant, sizeof state);
  if (!entry) return;
  *(copy *)entry->state = state;
  entry->run = run_copy;
  entry->verify = verify_copy;
}

static void race_copy(bench_suite *suite) {
  size_t bytes = suite->small ? SMALL_COPY_BYTES : COPY_BYTES;
  void *to = aligned_alloc(CACHE_LINE, bytes), *from = aligned_alloc(CACHE_LINE, bytes);
  if (!to || !from) bench_fail("out of memory");
  for (size_t i = 0; i < bytes / sizeof(float); i++) ((float *)from)[i] = (float)i;
  bench_race race = {suite, "copy", .bytes = 2.0 * (double)bytes};
  add_copy(&race, "streaming stores", (copy){bench_c_stream, to, from, bytes});
  add_copy(&race, "memcpy", (copy){bench_c_memcpy, to, from, bytes});
  bench_race_run(&race);
  double best_ms = bench_suite_best_ms(suite, "copy", "machine");
  if (best_ms > 0) suite->peak_bytes = race.bytes * 1e3 / best_ms;
  free(to);
  free(from);
}

static char *run_multiply_add(bench_entry *entry) {
  (void)entry;
  return bench_c_multiply_add() > 0 ? NULL : bench_format("WRONG: the sums differ");
}

static void race_multiply_add(bench_suite *suite) {
  bench_race race = {suite, "fma", .flops = bench_c_multiply_add()};
  bench_entry *entry = bench_race_add(&race, "machine", "float", 0);
  if (entry) entry->run = run_multiply_add;
  bench_race_run(&race);
  double best_ms = bench_suite_best_ms(suite, "fma", "machine");
  if (best_ms > 0) suite->peak_flops = race.flops * 1e3 / best_ms;
}

void bench_race_peaks(bench_suite *suite) {
  if (!bench_suite_wants_peer(suite, "machine")) return;
  if (bench_suite_wants(suite, "copy")) race_copy(suite);
  if (bench_suite_wants(suite, "fma")) race_multiply_add(suite);
}

static char *run_empty_loop(bench_entry *entry) {
  (void)entry;
  bench_c_empty(BENCH_EMPTY_TEAMS, 0, NULL);
  return NULL;
}

void bench_race_launch(bench_suite *suite, pnt_device *device) {
  if (!bench_suite_wants(suite, "launch")) return;
  bench_race race = {suite, "launch", .batch = LAUNCH_BATCH};
  bench_race_add_empty(&race, device);
  bench_entry *entry = bench_race_add(&race, "c", "OpenMP loop", 0);
  if (entry) entry->run = run_empty_loop;
  bench_race_run(&race);
  double ours = bench_suite_best_ms(suite, "launch", "pantile"), loop = bench_suite_best_ms(suite, "launch", "c");
  if (ours > 0 && loop > 0) printf("  Pantile adds %.2f us\n", (ours - loop) * 1e3);
}
