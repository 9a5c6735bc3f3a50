/* Builds, loads and launches OpenCL kernels. A build gives the driver's own binary, which is what the cache keeps. */
#include "device/launch_limits.h"
#include "device/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct loaded_function {
  cl_kernel kernel;
  pthread_mutex_t lock; /* a kernel holds its arguments, from setting them until it is queued */
  int64_t static_bytes;
  int max_block;
} loaded_function;

static pnt_status report_build(const pnt_opencl_device *self, cl_program program, cl_int result) {
  if (result != CL_BUILD_PROGRAM_FAILURE) return pnt_opencl_report(self, result, "build a kernel");
  size_t size = 0;
  self->cl->clGetProgramBuildInfo(program, self->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (log && size) self->cl->clGetProgramBuildInfo(program, self->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  pnt_error_set("the compiler of opencl:%d failed:\n%s", self->index, log ? log : "");
  free(log);
  return PNT_ERROR_INTERNAL;
}

static pnt_status fetch_binary(const pnt_opencl_device *self, cl_program program, pnt_blob *binary) {
  size_t size = 0;
  cl_int result = self->cl->clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  PNT_TRY(pnt_opencl_report(self, result, "save a kernel"));
  if (!size) return pnt_fail(PNT_ERROR_UNAVAILABLE, "opencl:%d gives out no binaries of its kernels", self->index);
  char *bytes = calloc(size + 1, 1);
  if (!bytes) return pnt_fail(PNT_ERROR_MEMORY, "out of host memory");
  result = self->cl->clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
  if (result == CL_SUCCESS) *binary = (pnt_blob){bytes, size};
  else free(bytes);
  return pnt_opencl_report(self, result, "save a kernel");
}

/* Contraction is turned off by a pragma in the text, as there is no option for it. Unsafe maths would allow it again.
 */
pnt_status pnt_opencl_compile(void *opened, const pnt_compile_job *job, pnt_blob *binary) {
  const pnt_opencl_device *self = opened;
  const char *text = job->text;
  cl_int result = CL_SUCCESS;
  *binary = (pnt_blob){0};
  cl_program program = self->cl->clCreateProgramWithSource(self->context, 1, &text, NULL, &result);
  PNT_TRY(pnt_opencl_report(self, result, "build a kernel"));

  char options[128];
  snprintf(options, sizeof options, "%s%s", self->build_options,
           job->fast_math && !job->no_fma ? " -cl-unsafe-math-optimizations" : "");
  pnt_status status = report_build(self, program, self->cl->clBuildProgram(program, 1, &self->id, options, NULL, NULL));
  if (status == PNT_OK) status = fetch_binary(self, program, binary);
  self->cl->clReleaseProgram(program);
  return status;
}

/* The kernel keeps its program alive. */
static cl_int create_kernel(const pnt_opencl_device *self, const pnt_blob *binary, const char *entry,
                            cl_kernel *kernel) {
  const pnt_opencl_api *cl = self->cl;
  const unsigned char *bytes = (const unsigned char *)binary->bytes;
  cl_int result = CL_SUCCESS;
  cl_program program = cl->clCreateProgramWithBinary(self->context, 1, &self->id, &binary->size, &bytes, NULL, &result);
  if (result != CL_SUCCESS) return result;
  result = cl->clBuildProgram(program, 1, &self->id, self->build_options, NULL, NULL);
  if (result == CL_SUCCESS) *kernel = cl->clCreateKernel(program, entry, &result);
  cl->clReleaseProgram(program);
  return result;
}

pnt_status pnt_opencl_load(void *opened, const pnt_blob *binary, const char *entry, void **loaded, int *max_block) {
  const pnt_opencl_device *self = opened;
  const pnt_opencl_api *cl = self->cl;
  cl_kernel kernel = NULL;
  PNT_TRY(pnt_opencl_report(self, create_kernel(self, binary, entry, &kernel), "load a kernel"));

  size_t group = 0;
  cl_ulong static_bytes = 0;
  cl_int result = cl->clGetKernelWorkGroupInfo(kernel, self->id, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL);
  if (result == CL_SUCCESS)
    result = cl->clGetKernelWorkGroupInfo(kernel, self->id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof static_bytes,
                                          &static_bytes, NULL);
  loaded_function *function = result == CL_SUCCESS ? malloc(sizeof *function) : NULL;
  if (!function) {
    cl->clReleaseKernel(kernel);
    return pnt_opencl_report(self, result == CL_SUCCESS ? CL_OUT_OF_HOST_MEMORY : result, "load a kernel");
  }
  /* What the driver keeps for itself is already taken off the target's figure. */
  int64_t own_bytes = (int64_t)static_bytes - self->withheld_shared_bytes;
  *max_block = group < (size_t)self->target.max_block ? (int)group : self->target.max_block;
  *function = (loaded_function){kernel, PTHREAD_MUTEX_INITIALIZER, own_bytes > 0 ? own_bytes : 0, *max_block};
  *loaded = function;
  return PNT_OK;
}

void pnt_opencl_unload(void *opened, void *loaded) {
  const pnt_opencl_device *self = opened;
  loaded_function *function = loaded;
  self->cl->clReleaseKernel(function->kernel);
  pthread_mutex_destroy(&function->lock);
  free(function);
}

static cl_int set_args(const pnt_opencl_api *cl, cl_kernel kernel, const pnt_backend_launch *launch) {
  cl_int result = CL_SUCCESS;
  cl_uint next = 0;
  for (int i = 0; i < launch->arg_count && result == CL_SUCCESS; i++) {
    const pnt_backend_arg *arg = &launch->args[i];
    if (arg->value) {
      result = cl->clSetKernelArg(kernel, next++, arg->size, arg->value);
      continue;
    }
    cl_mem memory = arg->memory;
    cl_long offset = memory ? arg->offset : 0;
    result = cl->clSetKernelArg(kernel, next++, sizeof memory, &memory);
    if (result == CL_SUCCESS) result = cl->clSetKernelArg(kernel, next++, sizeof offset, &offset);
  }
  if (result != CL_SUCCESS || !launch->has_dynamic) return result;
  /* A __local argument cannot be empty. */
  return cl->clSetKernelArg(kernel, next, launch->dynamic_bytes ? (size_t)launch->dynamic_bytes : 1, NULL);
}

pnt_status pnt_opencl_launch(void *opened, void *stream, const pnt_backend_launch *launch) {
  pnt_opencl_device *self = opened;
  loaded_function *function = launch->function;
  PNT_TRY(pnt_limits_check(&self->target, launch, function->static_bytes, function->max_block));
  size_t local[3], global[3];
  for (int axis = 0; axis < 3; axis++) {
    local[axis] = (size_t)launch->block[axis];
    global[axis] = (size_t)launch->grid[axis] * local[axis];
  }

  cl_int result = pnt_opencl_sync_args(self, stream, launch, false);
  pthread_mutex_lock(&function->lock);
  if (result == CL_SUCCESS) result = set_args(self->cl, function->kernel, launch);
  if (result == CL_SUCCESS)
    result = self->cl->clEnqueueNDRangeKernel(stream, function->kernel, 3, NULL, global, local, 0, NULL, NULL);
  pthread_mutex_unlock(&function->lock);
  if (result == CL_SUCCESS) result = pnt_opencl_sync_args(self, stream, launch, true);
  return pnt_opencl_report(self, result, "launch a kernel");
}
