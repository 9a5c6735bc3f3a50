/* Builds the kernels of peers/occa through OCCA's C interface. OCCA ends the process if one does not build. */
#include "occa_peer.h"

#include <occa.h>
#include <stdlib.h>
#include <string.h>

typedef struct launch {
  bench_site *site;
  occaDevice device;
  occaKernel kernel;
  occaMemory arrays[BENCH_MAX_ARRAYS];
} launch;

static char *run_kernel(bench_entry *entry) {
  const launch *state = entry->state;
  occaKernelRunFromArgs(state->kernel);
  return NULL;
}

static void release_kernel(void *opaque) {
  launch *state = opaque;
  occaFree(&state->kernel);
  for (size_t i = 0; i < state->site->problem->array_count; i++) occaFree(&state->arrays[i]);
  occaFree(&state->device);
}

static void build(launch *state, const bench_suite *suite, bool guarded, bool wide) {
  const bench_problem *problem = state->site->problem;
  const char *name = bench_kernel_name(problem->kernel);
  char *source = bench_read_peer(suite->folder, "occa", name, "okl");
  char *text = bench_format("{defines: {TILE: %d, GUARDED: %d}, compiler_flags: '-O3 -march=native%s'}", problem->tile,
                            guarded, wide ? " -mprefer-vector-width=512" : "");
  occaJson properties = occaJsonParse(text);
  state->kernel = occaDeviceBuildKernelFromString(state->device, source, name, properties);
  occaFree(&properties);
  free(text);
  free(source);
}

static void set_arguments(launch *state) {
  const bench_problem *problem = state->site->problem;
  for (size_t i = 0; i < problem->size_count; i++) occaKernelPushArg(state->kernel, occaInt(problem->sizes[i]));
  for (size_t i = 0; i < problem->array_count; i++) {
    size_t bytes = problem->arrays[i].count * pnt_type_size(problem->arrays[i].type);
    state->arrays[i] =
        occaDeviceWrapMemory(state->device, pnt_buffer_native(state->site->buffers[i], NULL), bytes, occaDefault);
    occaKernelPushArg(state->kernel, state->arrays[i]);
  }
}

void bench_site_add_occa(bench_site *site, bench_race *race, const char *peer, bool guarded, bool wide) {
  bench_entry *entry = bench_site_add(site, race, peer, wide ? "512-bit vectors" : "", sizeof(launch));
  if (!entry) return;
  launch *state = entry->state;
  state->device = occaCreateDeviceFromString("{mode: 'OpenMP'}");
  if (strcmp(occaDeviceMode(state->device), "OpenMP") != 0) bench_fail("this OCCA was built without OpenMP");
  build(state, race->suite, guarded, wide);
  set_arguments(state);
  entry->run = run_kernel;
  entry->release = release_kernel;
}
