/* The CPU benchmark: Pantile against the same kernels in C with OpenMP, OpenCL, Kokkos and OCCA, in one process. */
#include "builds.h"
#include "from_cuda.h"
#include "machine.h"
#include "occa_peer.h"
#include "opencl_peer.h"
#include "others.h"
#include "peers/c_peers.h"
#include "scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char about[] =
    "Times Pantile on the CPU against C with OpenMP, OpenCL, Kokkos and OCCA.\n"
    "Workloads: transpose transpose-4000 sum convolve sgemm histogram scan spectral copy fma launch\n"
    "           stencil nbody softmax bitonic kmeans life pathfinder spmv haar median uneven\n"
    "           source-to-c cold-build cached-build reduce team-scan team-alloc many-teams large-team\n"
    "           transpose-cuda sgemm-cuda\n"
    "Peers: pantile pantile-general pantile-1-worker pantile-by-hand c c-unguarded plain machine cc\n"
    "       pantile-cuda pantile-cuda-dynamic\n"
    "       kokkos kokkos-unguarded occa occa-unguarded (where they are installed)\n"
    "       opencl:N opencl:N-unguarded pantile@opencl:N pantile-by-hand@opencl:N\n";

/* A side at which rows do not fall on the same cache sets, as they do at 4096. */
enum { OTHER_TRANSPOSE_SIZE = 4000 };

/* The workloads that spend their time in the core, not on memory. */
#define COMPUTE_BOUND "sgemm,histogram"

typedef struct devices {
  pnt_device *main, *one_worker;
  bench_opencl_devices opencl;
} devices;

typedef struct c_call {
  bench_site *site;
  bench_c_fn *function;
  void *arrays[BENCH_MAX_ARRAYS];
} c_call;

static char *run_c(bench_entry *entry) {
  const c_call *call = entry->state;
  call->function(call->site->problem->sizes, call->arrays);
  return NULL;
}

static void add_c_build(bench_site *site, bench_race *race, const char *peer, const char *variant,
                        bench_c_fn *function) {
  bench_entry *entry = bench_site_add(site, race, peer, variant, sizeof(c_call));
  if (!entry) return;
  c_call *call = entry->state;
  call->function = function;
  for (size_t i = 0; i < site->problem->array_count; i++) call->arrays[i] = pnt_buffer_native(site->buffers[i], NULL);
  entry->run = run_c;
}

/* Compilers keep to 256-bit vectors unless told otherwise, which is not always a peer's best. */
static void add_c(bench_site *site, bench_race *race, const char *peer, bench_c_fn *usual, bench_c_fn *wide) {
  add_c_build(site, race, peer, "", usual);
  if (bench_c_has_wide_vectors()) add_c_build(site, race, peer, "512-bit vectors", wide);
}

static void add_installed(bench_site *site, bench_race *race, bool guarded) {
  (void)site, (void)race, (void)guarded;
#ifdef BENCH_KOKKOS
  bench_kernel kernel = site->problem->kernel;
  add_c(site, race, guarded ? "kokkos" : "kokkos-unguarded", bench_kokkos[guarded][kernel],
        bench_kokkos_wide[guarded][kernel]);
#endif
#ifdef BENCH_OCCA
  for (int wide = 0; wide <= bench_c_has_wide_vectors(); wide++)
    bench_site_add_occa(site, race, guarded ? "occa" : "occa-unguarded", guarded, wide);
#endif
}

static void add_opencl(bench_site *site, bench_race *race, bool unguarded_too) {
  const char *name = pnt_device_get_info(site->device)->name;
  char *unguarded = bench_format("%s-unguarded", name), *pantile = bench_format("pantile@%s", name);
  bench_site_add_opencl(site, race, name, true);
  if (unguarded_too) bench_site_add_opencl(site, race, unguarded, false);
  bench_site_add_pantile(site, race, pantile, (bench_recipe){0});
  free(unguarded);
  free(pantile);
}

static void race_workload(bench_suite *suite, const devices *all, const char *name, const char *series,
                          bench_kernel kernel, int size) {
  if (!bench_suite_wants(suite, name)) return;
  bench_problem problem = bench_problem_create(kernel, size);
  bench_race race = bench_race_of(suite, name, series, &problem, BENCH_CPU);
  bench_site site = {.device = all->main, .problem = &problem};
  bench_site alone = {.device = all->one_worker, .problem = &problem}, opencl[BENCH_MAX_OPENCL];
  bench_site_add_pantile(&site, &race, "pantile", (bench_recipe){0});
  bench_site_add_pantile(&site, &race, "pantile-general", (bench_recipe){.general = true});
  if (alone.device) bench_site_add_pantile(&alone, &race, "pantile-1-worker", (bench_recipe){0});
  add_c(&site, &race, "c", bench_c_guarded[kernel], bench_c_guarded_wide[kernel]);
  if (!suite->small) add_c(&site, &race, "c-unguarded", bench_c_unguarded[kernel], bench_c_unguarded_wide[kernel]);
  add_c(&site, &race, "plain", bench_c_plain[kernel], bench_c_plain_wide[kernel]);
  add_installed(&site, &race, true);
  if (!suite->small) add_installed(&site, &race, false);
  for (size_t i = 0; i < all->opencl.count; i++) {
    opencl[i] = (bench_site){.device = all->opencl.items[i], .problem = &problem};
    add_opencl(&opencl[i], &race, !suite->small);
  }
  bench_race_run(&race);
  for (size_t i = 0; i < all->opencl.count; i++) bench_site_close(&opencl[i]);
  bench_site_close(&alone);
  bench_site_close(&site);
  bench_problem_free(&problem);
}

static void race_other(bench_suite *suite, const devices *all, bench_other other) {
  const char *name = bench_other_name(other);
  if (!bench_suite_wants(suite, name)) return;
  bench_problem problem = bench_other_create(other, suite->small);
  bench_race race = bench_race_of(suite, name, bench_other_series(other), &problem, BENCH_CPU);
  bench_site site = {.device = all->main, .problem = &problem};
  bench_site alone = {.device = all->one_worker, .problem = &problem};
  char *file = bench_format("others/%s", name);
  bench_site_add_pantile(&site, &race, "pantile", (bench_recipe){.file = file});
  bench_site_add_pantile(&site, &race, "pantile-general", (bench_recipe){.file = file, .general = true});
  if (alone.device && other == BENCH_UNEVEN)
    bench_site_add_pantile(&alone, &race, "pantile-1-worker", (bench_recipe){.file = file});
  add_c(&site, &race, "c", bench_c_others[other], bench_c_others_wide[other]);
  bench_race_run(&race);
  free(file);
  bench_site_close(&alone);
  bench_site_close(&site);
  bench_problem_free(&problem);
}

static void compare_opencl(bench_suite *suite, pnt_device *device) {
  const char *name = pnt_device_get_info(device)->name;
  char *pantile = bench_format("pantile@%s", name);
  char *label = bench_format("Pantile on %s against hand-written OpenCL there", name);
  bench_suite_compare(suite, "workloads", pantile, name, label);
  free(pantile);
  free(label);
}

static void compare(bench_suite *suite, const devices *all) {
  const char *series = "workloads";
  bench_suite_compare(suite, series, "pantile", "c,c-unguarded,kokkos*,occa*,opencl:*",
                      "Pantile against the fastest peer, unguarded too (target 1.5)");
  bench_suite_compare(suite, series, "pantile", "c", "Pantile against the same source as C with OpenMP (target 4)");
  bench_suite_compare(suite, series, "pantile-general", "pantile",
                      "the general variant against the specialised (target 0.7)");
  bench_suite_compare(suite, COMPUTE_BOUND, "pantile", "pantile-1-worker",
                      "all workers against one, compute-bound (target 1.8 for two)");
  bench_suite_compare(suite, series, "pantile", "pantile-1-worker", "all workers against one");
  bench_suite_compare(suite, series, "pantile", "roofline", "Pantile's share of the roofline");
  bench_suite_compare(suite, series, "pantile", "plain", "Pantile against a plain OpenMP loop");
  bench_suite_compare(suite, series, "pantile", "kokkos*", "Pantile against Kokkos at its best");
  bench_suite_compare(suite, series, "pantile", "occa*", "Pantile against OCCA at its best");
  bench_suite_compare(suite, series, "pantile", "opencl:*", "Pantile against OpenCL at its best");
  bench_suite_compare(suite, "uneven", "pantile", "pantile-1-worker", "all workers against one, on unequal teams");
  bench_suite_compare(suite, "others", "pantile", "c", "other kernels, never tuned for, against C (target 3)");
  bench_suite_compare(suite, "tuned", "pantile", "c", "other kernels, since tuned for, against C");
  bench_suite_compare(suite, "cold-build", "pantile", "cc", "a cold build against the C compiler alone");
  for (size_t i = 0; i < all->opencl.count; i++) compare_opencl(suite, all->opencl.items[i]);
}

int main(int argc, char **argv) {
  bench_suite suite = bench_suite_start(argc, argv, about, "cpu");
  devices all = {.main = bench_device_open(&suite, suite.device)};
  if (strncmp(pnt_device_get_info(all.main)->name, "cpu", strlen("cpu")) != 0)
    bench_fail("%s is not the cpu device", suite.device);
  if (bench_suite_wants_peer(&suite, "pantile-1-worker")) all.one_worker = bench_device_open(&suite, "cpu,workers=1");
  bench_race_builds(&suite, all.main); /* before OpenCL starts its threads */
  all.opencl = bench_opencl_open(&suite);

  bench_scale scale = suite.small ? BENCH_SMALL : BENCH_CPU;
  bench_race_peaks(&suite);
  bench_race_launch(&suite, all.main);
  for (bench_kernel kernel = 0; kernel < BENCH_KERNEL_COUNT; kernel++) {
    race_workload(&suite, &all, bench_kernel_name(kernel), "workloads", kernel, bench_kernel_size(kernel, scale));
    if (kernel == BENCH_TRANSPOSE && !suite.small)
      race_workload(&suite, &all, "transpose-4000", NULL, kernel, OTHER_TRANSPOSE_SIZE);
  }
  for (bench_other other = 0; other < BENCH_OTHER_COUNT; other++) race_other(&suite, &all, other);
  bench_race_cuda_forms(&suite, all.main, scale);
  pnt_device *each[1 + BENCH_MAX_OPENCL] = {all.main};
  size_t count = 1;
  for (size_t i = 0; i < all.opencl.count; i++) each[count++] = all.opencl.items[i];
  bench_race_features(&suite, each, count, scale);
  for (size_t i = 0; i < count; i++) bench_measure_many_teams(&suite, each[i]);
  bench_measure_large_team(&suite, all.main);
  compare(&suite, &all);
  bench_compare_cuda_forms(&suite);
  bench_compare_features(&suite, each, count);

  bench_opencl_close(&all.opencl);
  pnt_device_free(all.one_worker);
  pnt_device_free(all.main);
  return bench_suite_finish(&suite);
}
