/* The checker's benchmark: its speed against Oclgrind and against an unchecked run, how its time grows, and its memory.
 * Oclgrind takes the place of OpenCL in the process that it starts, so this program is run under it. */
#include "opencl_peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char about[] = "Times the check device. Start it as: oclgrind --data-races --uninitialized bench-check\n"
                            "Workloads: transpose sum convolve sgemm histogram scan spectral\n"
                            "Peers: check pantile-1-worker oclgrind\n";

/* A size that Oclgrind finishes in seconds, and one with at least ten times the data. */
static const int sizes[BENCH_KERNEL_COUNT][2] = {
    [BENCH_TRANSPOSE] = {128, 416}, [BENCH_SUM] = {4 << 10, 40 << 10},         [BENCH_CONVOLVE] = {64, 224},
    [BENCH_SGEMM] = {64, 224},      [BENCH_HISTOGRAM] = {32 << 10, 320 << 10}, [BENCH_SCAN] = {4 << 10, 40 << 10},
    [BENCH_SPECTRAL] = {4, 40},
};

typedef struct figures {
  double milliseconds, work; /* operations, or bytes where there are none */
  double shadow_ratio;       /* 0 if it is not known */
} figures;

/* A figure of /proc/self/status, in bytes; 0 if it is not there. */
static double status_bytes(const char *key) {
  FILE *file = fopen("/proc/self/status", "r");
  char line[128];
  double bytes = 0;
  while (file && fgets(line, sizeof line, file))
    if (!strncmp(line, key, strlen(key))) bytes = 1024 * strtod(line + strlen(key), NULL);
  if (file) fclose(file);
  return bytes;
}

static bool reset_peak_memory(void) {
  FILE *file = fopen("/proc/self/clear_refs", "w");
  if (!file) return false;
  fputs("5", file);
  return fclose(file) == 0;
}

/* How far the process grows during a launch. The checker maps its shadow for each launch, and gives it back after. */
static double measure_shadow(bench_entry *entry) {
  if (!entry->failure) entry->failure = entry->run(entry);
  if (entry->failure || !reset_peak_memory()) return 0;
  double before = status_bytes("VmRSS:");
  entry->failure = entry->run(entry);
  return status_bytes("VmHWM:") - before;
}

/* Oclgrind lets a new buffer inherit the shadow of a freed one, so each workload has a context of its own. */
static pnt_device *open_oclgrind(void) {
  pnt_device *device;
  if (!getenv("OCLGRIND_DATA_RACES") || !getenv("OCLGRIND_UNINITIALIZED")) return NULL;
  bench_check(pnt_device_open("opencl:0", &device));
  if (!strstr(pnt_device_get_info(device)->description, "Oclgrind")) bench_fail("opencl:0 is not Oclgrind");
  return device;
}

static figures race_size(bench_suite *suite, pnt_device *const *devices, bench_kernel kernel, bool is_large) {
  int size = suite->small ? bench_kernel_size(kernel, BENCH_SMALL) : sizes[kernel][is_large];
  char *name = bench_format("%s-%d", bench_kernel_name(kernel), size);
  bench_problem problem = bench_problem_create(kernel, size);
  bench_race race = bench_race_of(suite, name, is_large ? "large" : "workloads", &problem, BENCH_CPU);
  bench_site sites[] = {{.device = devices[0], .problem = &problem},
                        {.device = devices[1], .problem = &problem},
                        {.device = is_large ? NULL : open_oclgrind(), .problem = &problem}};
  figures result = {.work = problem.flops ? problem.flops : problem.bytes};
  bench_site_add_pantile(&sites[0], &race, "check", (bench_recipe){0});
  if (race.count && is_large) result.shadow_ratio = measure_shadow(&race.entries[0]) / problem.bytes;
  bench_site_add_pantile(&sites[1], &race, "pantile-1-worker", (bench_recipe){0});
  if (sites[2].device) bench_site_add_opencl(&sites[2], &race, "oclgrind", true);
  bench_race_run(&race);
  result.milliseconds = bench_suite_best_ms(suite, name, "check");

  for (size_t i = 0; i < sizeof sites / sizeof *sites; i++) bench_site_close(&sites[i]);
  pnt_device_free(sites[2].device);
  bench_problem_free(&problem);
  free(name);
  return result;
}

static void report_growth(bench_suite *suite, bench_kernel kernel, figures small, figures large) {
  double work = large.work / small.work, time = large.milliseconds / small.milliseconds;
  printf("  %-12s %12.1f %12.1f %22.2f\n", bench_kernel_name(kernel), work, time, large.shadow_ratio);
  bench_suite_record(suite, "growth",
                     json_pack("{s:s, s:f, s:f, s:f}", "name", bench_kernel_name(kernel), "work_ratio", work,
                               "time_ratio", time, "shadow_ratio", large.shadow_ratio));
}

int main(int argc, char **argv) {
  bench_suite suite = bench_suite_start(argc, argv, about, "check");
  pnt_device *devices[] = {bench_device_open(&suite, suite.device), bench_device_open(&suite, "cpu,workers=1")};
  if (!getenv("OCLGRIND_DATA_RACES")) puts("This is not running under Oclgrind, so that peer is left out.");

  figures all[BENCH_KERNEL_COUNT][2] = {0};
  for (bench_kernel kernel = 0; kernel < BENCH_KERNEL_COUNT; kernel++)
    for (int is_large = 0; is_large < 2 - suite.small && bench_suite_wants(&suite, bench_kernel_name(kernel));
         is_large++)
      all[kernel][is_large] = race_size(&suite, devices, kernel, is_large);

  if (!suite.small)
    printf("\n%-14s %12s %12s %22s\n", "At the larger", "times work", "times time", "shadow / bytes touched");
  for (bench_kernel kernel = 0; kernel < BENCH_KERNEL_COUNT; kernel++)
    if (all[kernel][0].milliseconds > 0 && all[kernel][1].milliseconds > 0)
      report_growth(&suite, kernel, all[kernel][0], all[kernel][1]);
  bench_suite_compare(&suite, "workloads", "check", "oclgrind", "the checker against Oclgrind");
  bench_suite_compare(&suite, "large", "pantile-1-worker", "check", "one unchecked worker against the checker");

  pnt_device_free(devices[0]);
  pnt_device_free(devices[1]);
  return bench_suite_finish(&suite);
}
