#include "from_cuda.h"

#include <stdlib.h>

static void race_forms(bench_suite *suite, pnt_device *device, bench_scale scale, bench_kernel kernel,
                       const char *name) {
  if (!bench_suite_wants(suite, name)) return;
  int size = bench_kernel_size(kernel, scale);
  bench_problem problem = bench_problem_create(kernel, size);
  bench_race race = bench_race_of(suite, name, "from-cuda", &problem, scale);
  bench_site site = {.device = device, .problem = &problem};
  bench_site_add_pantile(&site, &race, "pantile", (bench_recipe){0});

  bench_shape shape = bench_kernel_shape(kernel, size, problem.tile, 1);
  pnt_launch_options launch = {.grid = {shape.grid[0], shape.grid[1]}, .block = {shape.block[0], shape.block[1]}};
  char *instance = bench_format("constant_tile<%d>", problem.tile);
  bench_site_add_pantile(&site, &race, "pantile-cuda", (bench_recipe){.kernel = instance, .launch = launch});
  launch.scratch[0].per_team = 2 * sizeof(float) * (size_t)problem.tile * (size_t)problem.tile;
  bench_site_add_pantile(&site, &race, "pantile-cuda-dynamic",
                         (bench_recipe){.kernel = "dynamic_tile", .launch = launch});
  bench_race_run(&race);
  free(instance);
  bench_site_close(&site);
  bench_problem_free(&problem);
}

void bench_race_cuda_forms(bench_suite *suite, pnt_device *device, bench_scale scale) {
  race_forms(suite, device, scale, BENCH_TRANSPOSE, "transpose-cuda");
  race_forms(suite, device, scale, BENCH_SGEMM, "sgemm-cuda");
}

void bench_compare_cuda_forms(bench_suite *suite) {
  bench_suite_compare(suite, "from-cuda", "pantile-cuda", "pantile", "written in CUDA against OKL (target 0.87)");
  bench_suite_compare(suite, "from-cuda", "pantile-cuda-dynamic", "pantile",
                      "the same with unsigned indices and dynamic shared memory");
}
