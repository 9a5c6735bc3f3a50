/* The OpenCL back end of a library that was built without the Khronos headers. */
#include "device/device.h"

static pnt_status explain(void) {
  return pnt_fail(PNT_ERROR_UNAVAILABLE, "Pantile was built without the OpenCL headers (CL/cl.h)");
}

static pnt_status count_devices(int *count) {
  *count = 0;
  return explain();
}

static pnt_status open_device(int index, void **self, pnt_backend_info *info) {
  (void)index, (void)self, (void)info;
  return explain();
}

const pnt_backend pnt_backend_opencl = {.name = "opencl", .count = count_devices, .open = open_device};
