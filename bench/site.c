/* Puts problems on devices, checks results, and enters Pantile in races. */
#include "site.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

pnt_device *bench_device_open(bench_suite *suite, const char *name) {
  pnt_device *device;
  bench_check(pnt_device_open(name, &device));
  const pnt_device_info *info = pnt_device_get_info(device);
  printf("%s: %s, %u unit%s\n", name, info->description, info->units, info->units == 1 ? "" : "s");
  bench_suite_record(
      suite, "devices",
      json_pack("{s:s, s:s, s:i}", "name", name, "description", info->description, "units", (int)info->units));
  return device;
}

bench_race bench_race_of(bench_suite *suite, const char *name, const char *series, const bench_problem *problem,
                         bench_scale scale) {
  enum { GPU_BATCH = 4 };
  bench_race race = {suite, name, series, .bytes = problem->bytes, .flops = problem->flops};
  if (scale == BENCH_GPU) race.clock = BENCH_EVENTS, race.batch = GPU_BATCH;
  return race;
}

static void make_buffers(bench_site *site) {
  for (size_t i = 0; i < site->problem->array_count; i++) {
    const bench_array *array = &site->problem->arrays[i];
    bench_check(pnt_buffer_create(site->device, array->type, array->count, &site->buffers[i]));
    bench_check(pnt_buffer_write(site->buffers[i], 0, array->count, array->data, NULL));
  }
}

void bench_site_close(bench_site *site) {
  for (size_t i = 0; i < BENCH_MAX_ARRAYS; i++) pnt_buffer_free(site->buffers[i]);
}

/* ---- Checking ---- */

static double value_at(pnt_type type, const void *values, size_t index) {
  if (type == PNT_F32) return ((const float *)values)[index];
  if (type == PNT_U8) return ((const unsigned char *)values)[index];
  return type == PNT_F64 ? ((const double *)values)[index] : ((const int *)values)[index];
}

static char *first_difference(const bench_array *expected, const void *found) {
  if (!memcmp(expected->data, found, expected->count * pnt_type_size(expected->type))) return NULL;
  double allowed = 0;
  for (size_t i = 0; i < expected->count; i++)
    allowed = fmax(allowed, expected->tolerance * fabs(value_at(expected->type, expected->data, i)));
  for (size_t i = 0; i < expected->count; i++) {
    double want = value_at(expected->type, expected->data, i), got = value_at(expected->type, found, i);
    if (!(fabs(want - got) <= allowed)) return bench_format("WRONG: element %zu is %.17g, not %.17g", i, got, want);
  }
  return NULL;
}

char *bench_site_verify(bench_entry *entry, const bench_array *expected) {
  const bench_site *site = *(bench_site **)entry->state;
  pnt_buffer *output = site->buffers[site->problem->array_count - 1];
  const uint64_t start = site->problem->accumulates ? 0 : UINT64_MAX; /* a NaN, or -1 */
  void *found = bench_alloc(expected->count, pnt_type_size(expected->type));
  char *failure = bench_failure(pnt_buffer_fill(output, 0, expected->count, &start, NULL));
  if (!failure) failure = entry->run(entry);
  if (!failure) failure = bench_failure(pnt_stream_wait(pnt_device_stream(site->device)));
  if (!failure) failure = bench_failure(pnt_buffer_read(output, 0, expected->count, found, NULL));
  if (!failure) failure = first_difference(expected, found);
  free(found);
  return failure;
}

static char *verify_result(bench_entry *entry) {
  const bench_problem *problem = (*(bench_site **)entry->state)->problem;
  return bench_site_verify(entry, &problem->arrays[problem->array_count - 1]);
}

bench_entry *bench_site_add(bench_site *site, bench_race *race, const char *peer, const char *variant,
                            size_t state_bytes) {
  bench_entry *entry = bench_race_add(race, peer, variant, state_bytes);
  if (!entry) return NULL;
  if (!site->buffers[0]) make_buffers(site);
  *(bench_site **)entry->state = site;
  entry->device = site->device;
  entry->verify = verify_result;
  return entry;
}

/* ---- Pantile ---- */

typedef struct launch {
  bench_site *site;
  pnt_program *program;
  pnt_kernel *kernel;
  pnt_launch_options options;
  pnt_arg args[BENCH_MAX_SIZES + 1 + BENCH_MAX_ARRAYS];
  size_t count;
} launch;

pnt_status bench_program_read(const bench_suite *suite, pnt_device *device, bench_recipe recipe,
                              pnt_program **program) {
  char *path = bench_format("%s/kernels/%s.%s", suite->folder, recipe.file, recipe.launch.block[0] ? "cu" : "okl");
  pnt_build_options options = {.disable_passes = suite->disable_passes,
                               .specialize = recipe.general ? PNT_SPECIALIZE_NEVER : PNT_SPECIALIZE_AUTO};
  pnt_status status = pnt_program_from_file(device, path, &options, program);
  free(path);
  return status;
}

static char *run_launch(bench_entry *entry) {
  const launch *state = entry->state;
  return bench_failure(pnt_kernel_launch(state->kernel, &state->options, state->args, state->count));
}

static void release_launch(void *state) { pnt_program_free(((launch *)state)->program); }

static void load(bench_entry *entry, const bench_suite *suite, bench_recipe recipe) {
  launch *state = entry->state;
  state->options = recipe.launch;
  entry->run = run_launch;
  entry->release = release_launch;
  pnt_status status = bench_program_read(suite, entry->device, recipe, &state->program);
  if (status == PNT_OK) status = pnt_program_kernel(state->program, recipe.kernel, &state->kernel);
  entry->failure = bench_failure(status);
}

/* On a GPU, says which block Pantile chose. */
static void name_block(bench_entry *entry) {
  const launch *state = entry->state;
  pnt_plan *plan;
  if (entry->failure || !pnt_device_get_info(entry->device)->max_block) return;
  if (pnt_kernel_plan(state->kernel, &state->options, state->args, state->count, &plan) != PNT_OK) return;
  const uint32_t *block = pnt_plan_launch(plan, 0)->block;
  char *variant = bench_format("%s, %ux%u", entry->variant, block[0], block[1]);
  free(entry->variant);
  entry->variant = variant;
  pnt_plan_free(plan);
}

void bench_site_add_pantile(bench_site *site, bench_race *race, const char *peer, bench_recipe recipe) {
  const bench_problem *problem = site->problem;
  if (!recipe.file) recipe.file = bench_kernel_name(problem->kernel);
  if (!recipe.tile) recipe.tile = problem->tile;
  char variant[32];
  snprintf(variant, sizeof variant, "tile %d", recipe.tile);
  bench_entry *entry = bench_site_add(site, race, peer, variant, sizeof(launch));
  if (!entry) return;
  launch *state = entry->state;
  for (size_t i = 0; i < problem->size_count; i++) state->args[state->count++] = pnt_arg_int(problem->sizes[i]);
  if (!recipe.launch.block[0]) state->args[state->count++] = pnt_arg_int(recipe.tile);
  for (size_t i = 0; i < problem->array_count; i++) state->args[state->count++] = pnt_arg_buffer(site->buffers[i]);
  load(entry, race->suite, recipe);
  name_block(entry);
}

static void release_empty(void *state) {
  pnt_buffer_free(((launch *)state)->args[2].as.buffer);
  release_launch(state);
}

void bench_race_add_empty(bench_race *race, pnt_device *device) {
  bench_entry *entry = bench_race_add(race, "pantile", "", sizeof(launch));
  if (!entry) return;
  pnt_buffer *out;
  bench_check(pnt_buffer_create(device, PNT_F32, (size_t)BENCH_EMPTY_TEAMS * BENCH_EMPTY_THREADS, &out));
  *(launch *)entry->state =
      (launch){.args = {pnt_arg_int(BENCH_EMPTY_TEAMS), pnt_arg_int(0), pnt_arg_buffer(out)}, .count = 3};
  entry->device = device;
  load(entry, race->suite, (bench_recipe){.file = "empty"});
  entry->release = release_empty;
}
