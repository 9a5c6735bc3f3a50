/* The GPU benchmark: Pantile against hand-written CUDA on one stream, timed by events. Both sides try the same tiles.
 * Where the tile decides the result (sum, scan, spectral) there is only one. */
#include "cuda_peer.h"
#include "scratch.h"

#include <stdio.h>
#include <string.h>

static const char about[] =
    "Times Pantile against hand-written CUDA.\n"
    "Workloads: transpose sum convolve sgemm histogram scan spectral launch enqueue\n"
    "           reduce team-scan team-alloc many-teams\n"
    "Peers: pantile pantile-general pantile-by-hand cuda cuda-coarse copy\n"
    "cuda has a hardware thread for each of the kernel's threads, and also the usual 32x8 transposition;\n"
    "in cuda-coarse a hardware thread does the work of several.\n";

enum { MAX_CHOICES = 4, LAUNCH_BATCH = 200, USUAL_TRANSPOSE_WORK = 4 };

/* Lists end at a zero. */
static const struct choices {
  int tiles[MAX_CHOICES + 1], works[MAX_CHOICES + 1];
} choices[BENCH_KERNEL_COUNT] = {
    [BENCH_TRANSPOSE] = {{16, 32}, {2, 4, 8}},
    [BENCH_SUM] = {{BENCH_BLOCK}, {2, 4, 8}},
    [BENCH_CONVOLVE] = {{16, 32}, {2, 4, 8}},
    [BENCH_SGEMM] = {{16, 32}, {2, 4, 8}},
    [BENCH_HISTOGRAM] = {{128, 256, 512, 1024}, {0}},
    [BENCH_SCAN] = {{BENCH_BLOCK}, {2, 4, 8}},
    [BENCH_SPECTRAL] = {{BENCH_NQ}, {0}},
};

static void race_workload(bench_suite *suite, pnt_device *device, bench_kernel kernel, bench_scale scale) {
  bench_problem problem = bench_problem_create(kernel, bench_kernel_size(kernel, scale));
  bench_site site = {.device = device, .problem = &problem};
  bench_race race = bench_race_of(suite, bench_kernel_name(kernel), "workloads", &problem, scale);
  const int *tiles = choices[kernel].tiles;
  for (const int *tile = tiles; *tile; tile++)
    bench_site_add_pantile(&site, &race, "pantile", (bench_recipe){.tile = *tile});
  for (const int *tile = tiles; *tile; tile++)
    bench_site_add_pantile(&site, &race, "pantile-general", (bench_recipe){.tile = *tile, .general = true});
  for (const int *tile = tiles; *tile; tile++) bench_site_add_cuda(&site, &race, "cuda", *tile, 1);
  for (const int *work = choices[kernel].works; *work; work++) {
    bool is_usual = kernel == BENCH_TRANSPOSE && *work == USUAL_TRANSPOSE_WORK;
    bench_site_add_cuda(&site, &race, is_usual ? "cuda" : "cuda-coarse", problem.tile, *work);
  }
  if (kernel == BENCH_TRANSPOSE) bench_site_add_cuda_copy(&site, &race);
  bench_race_run(&race);
  bench_site_close(&site);
  bench_problem_free(&problem);
}

static void race_launch(bench_suite *suite, pnt_device *device, const char *name, bench_clock clock) {
  if (!bench_suite_wants(suite, name)) return;
  bench_race race = {suite, name, .clock = clock, .batch = LAUNCH_BATCH};
  bench_race_add_empty(&race, device);
  bench_race_add_cuda_empty(&race, device);
  bench_race_run(&race);
  double ours = bench_suite_best_ms(suite, name, "pantile"), raw = bench_suite_best_ms(suite, name, "cuda");
  if (ours > 0 && raw > 0) printf("  Pantile adds %.2f us\n", (ours - raw) * 1e3);
}

int main(int argc, char **argv) {
  bench_suite suite = bench_suite_start(argc, argv, about, "cuda:0");
  pnt_device *device = bench_device_open(&suite, suite.device);
  if (strncmp(pnt_device_get_info(device)->name, "cuda:", strlen("cuda:")) != 0)
    bench_fail("%s is not a CUDA device", suite.device);
  bench_cuda_start(device);
  bench_scale scale = suite.small ? BENCH_SMALL : BENCH_GPU;
  race_launch(&suite, device, "launch", BENCH_HOST);
  race_launch(&suite, device, "enqueue", BENCH_ENQUEUE);
  for (bench_kernel kernel = 0; kernel < BENCH_KERNEL_COUNT; kernel++)
    if (bench_suite_wants(&suite, bench_kernel_name(kernel))) race_workload(&suite, device, kernel, scale);
  bench_race_features(&suite, &device, 1, scale);
  bench_measure_many_teams(&suite, device);
  bench_suite_compare(&suite, "workloads", "pantile", "cuda", "Pantile against hand-written CUDA");
  bench_suite_compare(&suite, "workloads", "pantile", "cuda*", "Pantile against the fastest CUDA, coarsened too");
  bench_suite_compare(&suite, "workloads", "pantile", "copy", "Pantile's transposition against a copy");
  bench_suite_compare(&suite, "workloads", "pantile-general", "pantile", "the general variant against the specialised");
  bench_compare_features(&suite, &device, 1);
  pnt_device_free(device);
  return bench_suite_finish(&suite);
}
