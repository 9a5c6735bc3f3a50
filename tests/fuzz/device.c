/* Device strings. A second line is the value of PANTILE_DEVICE. A device that opens must be able to plan, or say why
 * not, whatever limits it was given. */
#include "fuzz.h"

static const char source[] = "@kernel void k(int n) { for (int b = 0; b < n; ++b; @outer) { @shared int s[n];"
                             "for (int t = 0; t < n; ++t; @inner) s[t] = t; } }";

static void plan_on(pnt_device *device) {
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_plan *plan = NULL;
  fuzz_require(pnt_program_from_string(device, source, NULL, &program) == PNT_OK, "any device reads source");
  fuzz_require(pnt_program_kernel(program, NULL, &kernel) == PNT_OK, "it has its kernel");
  fuzz_passes(pnt_kernel_plan(kernel, NULL, (pnt_arg[]){pnt_arg_int(3000)}, 1, &plan));
  pnt_plan_free(plan);
  pnt_program_free(program);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *name = strndup((const char *)bytes, size), *second = name ? strchr(name, '\n') : NULL;
  if (second) *second++ = '\0';
  setenv("PANTILE_DEVICE", second ? second : "", 1);
  pnt_device *device = NULL;
  if (fuzz_passes(pnt_device_open(name, &device))) plan_on(device);
  pnt_device_free(device);
  free(name);
  return 0;
}
