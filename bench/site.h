/* A problem's arrays on one device. Pantile and the hand-written peers work on the same buffers and the same stream,
 * and one routine checks them all. */
#ifndef BENCH_SITE_H
#define BENCH_SITE_H

#include "harness.h"
#include "workloads.h"

typedef struct bench_site {
  pnt_device *device;
  const bench_problem *problem;
  pnt_buffer *buffers[BENCH_MAX_ARRAYS];
} bench_site;

/* Opens a device and names it in the output. */
pnt_device *bench_device_open(bench_suite *suite, const char *name);

/* An empty race over a problem. At the GPU's scale it is timed by events. */
bench_race bench_race_of(bench_suite *suite, const char *name, const char *series, const bench_problem *problem,
                         bench_scale scale);

/* The buffers are made when the first entry joins. */
void bench_site_close(bench_site *site);

/* Adds an entry that is checked against the problem's result. Its state must start with a `bench_site *`, which this
 * sets. */
bench_entry *bench_site_add(bench_site *site, bench_race *race, const char *peer, const char *variant,
                            size_t state_bytes);

/* Runs an entry of a site on a spoiled output, and compares that with `expected`. */
char *bench_site_verify(bench_entry *entry, const bench_array *expected);

/* How Pantile runs a problem. The zero value is the workload's own kernel, specialised, with its usual tile. */
typedef struct bench_recipe {
  const char *file, *kernel; /* the file is kernels/FILE.okl */
  int tile;
  bool general;
  pnt_launch_options launch; /* with a block, the file is kernels/FILE.cu, and the tile is no argument */
} bench_recipe;

void bench_site_add_pantile(bench_site *site, bench_race *race, const char *peer, bench_recipe recipe);

/* Reads the recipe's file. */
pnt_status bench_program_read(const bench_suite *suite, pnt_device *device, bench_recipe recipe, pnt_program **program);

/* The kernel of kernels/empty.okl with nothing to write. */
enum { BENCH_EMPTY_TEAMS = 64, BENCH_EMPTY_THREADS = 32 };
void bench_race_add_empty(bench_race *race, pnt_device *device);

#endif
