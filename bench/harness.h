/* The harness of every benchmark. A race is one workload done by several entries, each a variant of some peer. Every
 * entry is checked, then all are timed in interleaved rounds, and a peer counts with the median of its best variant.
 * An entry that fails or is wrong is reported and takes no part in any ratio. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "support.h"

#include <jansson.h>

typedef struct bench_suite {
  const char *workloads, *peers; /* shell patterns between commas; NULL for all */
  const char *device, *folder, *json_path, *disable_passes;
  int rounds;
  bool small; /* sizes that check the benchmark and time nothing of interest */
  bool failed;
  double peak_bytes, peak_flops; /* in a second; 0 until measured */
  json_t *results;
} bench_suite;

/* Callbacks return NULL, or why they failed as text to free. */
typedef struct bench_entry bench_entry;
typedef char *bench_step_fn(bench_entry *entry);

struct bench_entry {
  char *peer, *variant;
  bench_step_fn *run;    /* queues the work once */
  bench_step_fn *verify; /* optional: runs it and checks the result */
  bench_step_fn *before; /* optional: runs off the clock before each timing */
  void (*release)(void *state);
  void *state;
  pnt_device *device; /* whose stream the work goes to, or NULL */
  char *failure;
  double *times, median_ms;
  int timed; /* how many times there are */
};

typedef enum bench_clock {
  BENCH_HOST,    /* until the stream is idle */
  BENCH_ENQUEUE, /* until the calls have returned */
  BENCH_EVENTS   /* between events on the stream */
} bench_clock;

enum { BENCH_MAX_ENTRIES = 64 };

typedef struct bench_race {
  bench_suite *suite;
  const char *name;
  const char *series; /* the races of one series share geometric means; may be NULL */
  bench_clock clock;
  int batch;           /* runs in one timing; 0 means 1 */
  double bytes, flops; /* of one run; 0 if they mean nothing */
  bench_entry entries[BENCH_MAX_ENTRIES];
  size_t count;
} bench_race;

/* Reads the command line. `about` opens the --help text. */
bench_suite bench_suite_start(int argc, char **argv, const char *about, const char *device);
bool bench_suite_wants(const bench_suite *suite, const char *workload);
bool bench_suite_wants_peer(const bench_suite *suite, const char *peer);
/* Appends an object to the results' list of that name, and takes it over. */
void bench_suite_record(bench_suite *suite, const char *list, json_t *object);
/* Writes the JSON and returns the exit status. */
int bench_suite_finish(bench_suite *suite);

/* NULL if the peer is filtered out. `state_bytes` of zeroed state are freed after `release`. */
bench_entry *bench_race_add(bench_race *race, const char *peer, const char *variant, size_t state_bytes);
/* Checks, times, prints and records the entries, and frees them. Ratios are to the first peer. */
void bench_race_run(bench_race *race);

/* The best median in a race that has run among the peers that match the patterns, or 0. */
double bench_suite_best_ms(const bench_suite *suite, const char *workload, const char *peers);
/* Prints and records how many times as fast `subject` is as the fastest of `peers`, over a series, or over the races
 * named between commas. The peer "roofline" takes the least time that the machine allows. */
void bench_suite_compare(bench_suite *suite, const char *series, const char *subject, const char *peers,
                         const char *label);

/* NULL for PNT_OK, else the library's message as text to free. */
char *bench_failure(pnt_status status);

#endif
