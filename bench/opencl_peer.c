/* Builds kernels of peers/opencl in the context that Pantile opened, and queues them with their arguments set. */
#include "opencl_peer.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct launch {
  bench_site *site;
  cl_program program;
  cl_kernel kernel;
  size_t global[2], local[2];
} launch;

static char *failure_of(cl_int error) { return error ? bench_format("OpenCL error %d", error) : NULL; }

static cl_command_queue queue_of(pnt_device *device) { return pnt_stream_native(pnt_device_stream(device)); }

static cl_device_id id_of(pnt_device *device) {
  cl_device_id id = NULL;
  clGetCommandQueueInfo(queue_of(device), CL_QUEUE_DEVICE, sizeof id, &id, NULL);
  return id;
}

static bool is_cpu(const char *name) {
  pnt_device *device;
  cl_device_type type = 0;
  if (pnt_device_open(name, &device) != PNT_OK) return false;
  clGetDeviceInfo(id_of(device), CL_DEVICE_TYPE, sizeof type, &type, NULL);
  pnt_device_free(device);
  return type == CL_DEVICE_TYPE_CPU;
}

static bool is_wanted(const bench_suite *suite, const char *name) {
  char unguarded[64], pantile[64];
  snprintf(unguarded, sizeof unguarded, "%s-unguarded", name);
  snprintf(pantile, sizeof pantile, "pantile@%s", name);
  return bench_suite_wants_peer(suite, name) || bench_suite_wants_peer(suite, unguarded) ||
         bench_suite_wants_peer(suite, pantile);
}

bench_opencl_devices bench_opencl_open(bench_suite *suite) {
  bench_opencl_devices devices = {0};
  for (int i = 0; i < BENCH_MAX_OPENCL; i++) {
    char name[24];
    snprintf(name, sizeof name, "opencl:%d", i);
    if (is_wanted(suite, name) && is_cpu(name)) devices.items[devices.count++] = bench_device_open(suite, name);
  }
  return devices;
}

void bench_opencl_close(bench_opencl_devices *devices) {
  for (size_t i = 0; i < devices->count; i++) pnt_device_free(devices->items[i]);
}

static char *run_kernel(bench_entry *entry) {
  const launch *state = entry->state;
  return failure_of(clEnqueueNDRangeKernel(queue_of(entry->device), state->kernel, 2, NULL, state->global, state->local,
                                           0, NULL, NULL));
}

static void release_kernel(void *opaque) {
  const launch *state = opaque;
  if (state->kernel) clReleaseKernel(state->kernel);
  if (state->program) clReleaseProgram(state->program);
}

static char *build_log(cl_program program, cl_device_id id) {
  size_t size = 0;
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = bench_alloc(size + 1, 1);
  clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  return log;
}

static char *build(launch *state, const bench_suite *suite, bool guarded) {
  const bench_site *site = state->site;
  const char *name = bench_kernel_name(site->problem->kernel);
  cl_device_id id = id_of(site->device);
  cl_context context = NULL;
  cl_int error = clGetCommandQueueInfo(queue_of(site->device), CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  char *source = bench_read_peer(suite->folder, "opencl", name, "cl"), options[96];
  snprintf(options, sizeof options, "-w -DTILE=%d -DGUARDED=%d", site->problem->tile, guarded);
  if (!error) state->program = clCreateProgramWithSource(context, 1, (const char **)&source, NULL, &error);
  free(source);
  if (error) return failure_of(error);
  if (clBuildProgram(state->program, 1, &id, options, NULL, NULL)) return build_log(state->program, id);
  state->kernel = clCreateKernel(state->program, name, &error);
  return failure_of(error);
}

static char *set_arguments(const launch *state) {
  const bench_problem *problem = state->site->problem;
  cl_uint next = 0;
  cl_int error = CL_SUCCESS;
  for (size_t i = 0; i < problem->size_count && !error; i++)
    error = clSetKernelArg(state->kernel, next++, sizeof(int), &problem->sizes[i]);
  for (size_t i = 0; i < problem->array_count && !error; i++) {
    cl_mem memory = pnt_buffer_native(state->site->buffers[i], NULL);
    error = clSetKernelArg(state->kernel, next++, sizeof memory, &memory);
  }
  return failure_of(error);
}

void bench_site_add_opencl(bench_site *site, bench_race *race, const char *peer, bool guarded) {
  bench_entry *entry = bench_site_add(site, race, peer, "", sizeof(launch));
  if (!entry) return;
  launch *state = entry->state;
  const bench_problem *problem = site->problem;
  bench_shape shape = bench_kernel_shape(problem->kernel, problem->sizes[0], problem->tile, 1);
  for (int axis = 0; axis < 2; axis++) {
    state->local[axis] = shape.block[axis];
    state->global[axis] = (size_t)shape.grid[axis] * shape.block[axis];
  }
  entry->run = run_kernel;
  entry->release = release_kernel;
  entry->failure = build(state, race->suite, guarded);
  if (!entry->failure) entry->failure = set_arguments(state);
}
