/* Loads kernels of peers/cuda and launches them with cuLaunchKernel, with all arguments laid out beforehand. */
#include "cuda_peer.h"

#include "nvrtc_peer.h"

#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                                                   \
  X(cuDeviceGet) X(cuDevicePrimaryCtxRetain) X(cuCtxSetCurrent) X(cuModuleLoadData) X(cuModuleUnload)                 \
  X(cuModuleGetFunction) X(cuLaunchKernel) X(cuMemcpyAsync) X(cuGetErrorName)
/* clang-format on */

static struct { FUNCTIONS(BENCH_DECLARE) } api;

typedef struct launch {
  bench_site *site;
  CUmodule module;
  CUfunction function;
  CUstream stream;
  bench_shape shape;
  int scalars[BENCH_MAX_SIZES];
  void *pointers[BENCH_MAX_ARRAYS];
  void *params[BENCH_MAX_SIZES + BENCH_MAX_ARRAYS];
} launch;

static char *failure_of(CUresult result) {
  if (result == CUDA_SUCCESS) return NULL;
  const char *name = NULL;
  api.cuGetErrorName(result, &name);
  return bench_format("%s", name ? name : "an unknown CUDA error");
}

void bench_cuda_start(pnt_device *device) {
  const char *name = pnt_device_get_info(device)->name;
  void *library = bench_library_open("PANTILE_CUDA_LIBRARY", (const char *[]){"libcuda.so.1", NULL});
  if (!library) bench_fail("%s", dlerror());
  FUNCTIONS(BENCH_LOOK_UP)
  CUdevice handle;
  CUcontext context;
  char *failure = failure_of(api.cuDeviceGet(&handle, (int)strtol(name + strlen("cuda:"), NULL, 10)));
  if (!failure) failure = failure_of(api.cuDevicePrimaryCtxRetain(&context, handle));
  if (!failure) failure = failure_of(api.cuCtxSetCurrent(context));
  if (failure) bench_fail("%s: %s", name, failure);
}

static char *run_kernel(bench_entry *entry) {
  launch *state = entry->state;
  const bench_shape *shape = &state->shape;
  return failure_of(api.cuLaunchKernel(state->function, shape->grid[0], shape->grid[1], 1, shape->block[0],
                                       shape->block[1], 1, 0, state->stream, state->params, NULL));
}

static void release_kernel(void *state) {
  CUmodule module = ((launch *)state)->module;
  if (module) api.cuModuleUnload(module);
}

/* The state's scalars and pointers are set. */
static void load(bench_entry *entry, const bench_suite *suite, const char *kernel, int tile, int work,
                 size_t scalar_count) {
  launch *state = entry->state;
  for (size_t i = 0; i < scalar_count; i++) state->params[i] = &state->scalars[i];
  for (size_t i = 0; i < BENCH_MAX_ARRAYS; i++) state->params[scalar_count + i] = &state->pointers[i];
  state->stream = pnt_stream_native(pnt_device_stream(entry->device));
  entry->run = run_kernel;
  entry->release = release_kernel;
  bench_cubin cubin = bench_nvrtc_build_peer(suite, kernel, tile, work, pnt_device_get_info(entry->device)->arch);
  entry->failure =
      cubin.code ? failure_of(api.cuModuleLoadData(&state->module, cubin.code)) : bench_format("%s", cubin.log);
  if (!entry->failure) entry->failure = failure_of(api.cuModuleGetFunction(&state->function, state->module, kernel));
  bench_cubin_free(&cubin);
}

void bench_site_add_cuda(bench_site *site, bench_race *race, const char *peer, int tile, int work) {
  const bench_problem *problem = site->problem;
  bench_shape shape = bench_kernel_shape(problem->kernel, problem->sizes[0], tile, work);
  char variant[48];
  snprintf(variant, sizeof variant, "tile %d, %ux%u", tile, shape.block[0], shape.block[1]);
  bench_entry *entry = bench_site_add(site, race, peer, variant, sizeof(launch));
  if (!entry) return;
  launch *state = entry->state;
  state->shape = shape;
  memcpy(state->scalars, problem->sizes, sizeof state->scalars);
  for (size_t i = 0; i < problem->array_count; i++) state->pointers[i] = pnt_buffer_native(site->buffers[i], NULL);
  load(entry, race->suite, bench_kernel_name(problem->kernel), tile, work, problem->size_count);
}

void bench_race_add_cuda_empty(bench_race *race, pnt_device *device) {
  bench_entry *entry = bench_race_add(race, "cuda", "cuLaunchKernel", sizeof(launch));
  if (!entry) return;
  *(launch *)entry->state =
      (launch){.shape = {{BENCH_EMPTY_TEAMS, 1}, {BENCH_EMPTY_THREADS, 1}}, .scalars = {BENCH_EMPTY_TEAMS, 0}};
  entry->device = device;
  load(entry, race->suite, "empty", BENCH_EMPTY_THREADS, 1, 2);
}

static char *run_copy(bench_entry *entry) {
  const bench_site *site = *(bench_site **)entry->state;
  const bench_array *array = &site->problem->arrays[0];
  CUdeviceptr from = (uintptr_t)pnt_buffer_native(site->buffers[0], NULL);
  CUdeviceptr to = (uintptr_t)pnt_buffer_native(site->buffers[site->problem->array_count - 1], NULL);
  CUstream stream = pnt_stream_native(pnt_device_stream(site->device));
  return failure_of(api.cuMemcpyAsync(to, from, array->count * pnt_type_size(array->type), stream));
}

static char *verify_copy(bench_entry *entry) {
  return bench_site_verify(entry, &(*(bench_site **)entry->state)->problem->arrays[0]);
}

void bench_site_add_cuda_copy(bench_site *site, bench_race *race) {
  bench_entry *entry = bench_site_add(site, race, "copy", "cuMemcpyAsync", sizeof(bench_site *));
  if (!entry) return;
  entry->run = run_copy;
  entry->verify = verify_copy;
}
