/* Races the kernels of kernels/scratch.okl against those that they replace, and weighs the level-1 pool. */
#include "scratch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct feature {
  const char *name, *kernel, *claim;
  bench_kernel workload;
} features[] = {
    {"reduce", "sum_by_reduce", "@reduce against the tree", BENCH_SUM},
    {"team-scan", "scan_by_team_scan", "team_scan against Hillis and Steele's steps", BENCH_SCAN},
    {"team-alloc", "transpose_by_team_alloc", "team_alloc against a declared array", BENCH_TRANSPOSE},
};
enum { FEATURE_COUNT = sizeof features / sizeof *features };

typedef struct peer_names {
  char feature[64], by_hand[64];
} peer_names;

static peer_names name_peers(pnt_device *const *devices, size_t index) {
  peer_names names;
  const char *at = index ? "@" : "", *device = index ? pnt_device_get_info(devices[index])->name : "";
  snprintf(names.feature, sizeof names.feature, "pantile%s%s", at, device);
  snprintf(names.by_hand, sizeof names.by_hand, "pantile-by-hand%s%s", at, device);
  return names;
}

void bench_race_features(bench_suite *suite, pnt_device *const *devices, size_t count, bench_scale scale) {
  for (const struct feature *feature = features; feature < features + FEATURE_COUNT; feature++) {
    if (!bench_suite_wants(suite, feature->name)) continue;
    bench_problem problem = bench_problem_create(feature->workload, bench_kernel_size(feature->workload, scale));
    bench_race race = bench_race_of(suite, feature->name, feature->name, &problem, scale);
    bench_site *sites = bench_alloc(count, sizeof *sites);
    for (size_t i = 0; i < count; i++) {
      peer_names names = name_peers(devices, i);
      sites[i] = (bench_site){.device = devices[i], .problem = &problem};
      bench_site_add_pantile(&sites[i], &race, names.feature,
                             (bench_recipe){.file = "scratch", .kernel = feature->kernel});
      bench_site_add_pantile(&sites[i], &race, names.by_hand, (bench_recipe){0});
    }
    bench_race_run(&race);
    for (size_t i = 0; i < count; i++) bench_site_close(&sites[i]);
    free(sites);
    bench_problem_free(&problem);
  }
}

void bench_compare_features(bench_suite *suite, pnt_device *const *devices, size_t count) {
  for (size_t i = 0; i < count; i++)
    for (const struct feature *feature = features; feature < features + FEATURE_COUNT; feature++) {
      peer_names names = name_peers(devices, i);
      char *label = bench_format("%s, on %s", feature->claim, pnt_device_get_info(devices[i])->name);
      bench_suite_compare(suite, feature->name, names.feature, names.by_hand, label);
      free(label);
    }
}

/* ---- Memory ---- */

typedef struct pool_load {
  const char *name;
  int teams;
  int64_t count, step; /* as in kernels/pool.okl */
} pool_load;

typedef struct pool_figures {
  double milliseconds, pool_bytes, resident_growth;
} pool_figures;

static double resident_bytes(void) {
  char line[128] = "", *resident;
  FILE *file = fopen("/proc/self/statm", "r");
  if (!file || !fgets(line, sizeof line, file)) bench_fail("cannot read /proc/self/statm");
  fclose(file);
  strtod(line, &resident);
  return strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static char *check_totals(const pool_load *load, pnt_buffer *buffer) {
  int64_t *totals = bench_alloc((size_t)load->teams, sizeof *totals), touched = load->count / load->step;
  char *failure = bench_failure(pnt_buffer_read(buffer, 0, (size_t)load->teams, totals, NULL));
  for (int b = 0; b < load->teams && !failure; b++)
    if (totals[b] != touched * b + touched * (touched - 1) / 2)
      failure = bench_format("WRONG: team %d has %" PRId64, b, totals[b]);
  free(totals);
  return failure;
}

static char *launch_pool(const pool_load *load, pnt_device *device, pnt_kernel *kernel, pnt_buffer *totals,
                         pool_figures *figures) {
  pnt_stream *stream = pnt_device_stream(device);
  const pnt_arg args[] = {pnt_arg_int(load->teams), pnt_arg_int(load->count), pnt_arg_int(load->step),
                          pnt_arg_buffer(totals)};
  const size_t arg_count = sizeof args / sizeof *args;
  pnt_status status = pnt_kernel_prepare(kernel, NULL, args, arg_count);
  if (status == PNT_OK) status = pnt_buffer_fill(totals, 0, (size_t)load->teams, &(int64_t){-1}, NULL);
  double resident = resident_bytes(), start = bench_now_ms();
  if (status == PNT_OK) status = pnt_kernel_launch(kernel, NULL, args, arg_count);
  if (status == PNT_OK) status = pnt_stream_wait(stream);
  *figures = (pool_figures){bench_now_ms() - start, (double)pnt_stream_pool_bytes(stream), resident_bytes() - resident};
  if (status == PNT_OK) status = pnt_stream_pool_trim(stream);
  return status == PNT_OK ? check_totals(load, totals) : bench_failure(status);
}

static void measure_pool(bench_suite *suite, pnt_device *device, pool_load load) {
  if (!bench_suite_wants(suite, load.name)) return;
  pnt_program *program;
  pnt_kernel *kernel;
  pnt_buffer *totals;
  bench_check(bench_program_read(suite, device, (bench_recipe){.file = "pool"}, &program));
  bench_check(pnt_program_kernel(program, NULL, &kernel));
  bench_check(pnt_buffer_create(device, PNT_I64, (size_t)load.teams, &totals));
  pool_figures figures;
  char *failure = launch_pool(&load, device, kernel, totals, &figures);

  const double mib = 1 << 20, team_bytes = (double)load.count * sizeof(int64_t);
  const char *name = pnt_device_get_info(device)->name;
  printf("\n%s on %s: %d x %g MiB of level 1\n", load.name, name, load.teams, team_bytes / mib);
  if (failure) printf("  FAILED: %s\n", failure);
  else
    printf("  %.4g ms; the pool has %.1f MiB, and the process grew by %.1f MiB\n", figures.milliseconds,
           figures.pool_bytes / mib, figures.resident_growth / mib);
  bench_suite_record(suite, "memory",
                     json_pack("{s:s, s:s, s:i, s:f, s:f, s:f, s:f, s:s*}", "name", load.name, "device", name, "teams",
                               load.teams, "team_bytes", team_bytes, "ms", figures.milliseconds, "pool_bytes",
                               figures.pool_bytes, "resident_growth", figures.resident_growth, "failure", failure));
  suite->failed |= failure != NULL;
  free(failure);
  pnt_buffer_free(totals);
  pnt_program_free(program);
}

void bench_measure_many_teams(bench_suite *suite, pnt_device *device) {
  enum { LONGS = (1 << 20) / sizeof(int64_t), TOUCHED = 32 };
  measure_pool(suite, device, (pool_load){"many-teams", suite->small ? 100 : 1000000, LONGS, LONGS / TOUCHED});
}

void bench_measure_large_team(bench_suite *suite, pnt_device *device) {
  enum { LONGS = ((int64_t)4 << 30) / sizeof(int64_t) };
  measure_pool(suite, device, (pool_load){"large-team", 1, suite->small ? 1 << 17 : LONGS, 1});
}
