/* A reduction across teams in two passes, from one call.
 *
 *   two_pass_sum [BLOCK]      PANTILE_DEVICE picks the device
 */
#include "example.h"

enum { COUNT = 1000003 };

int main(int argc, char **argv) {
  const int block = argument(argc, argv, 1, 1024, COUNT), blocks = (COUNT + block - 1) / block;
  double *values = zeroed(COUNT, sizeof *values), total = 0;
  for (int i = 0; i < COUNT; ++i) values[i] = i + 1;

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/two_pass_sum.okl", NULL, &program));
  check(pnt_program_kernel(program, "sum", &kernel));

  pnt_buffer *x = upload(device, PNT_F64, COUNT, values), *partial, *out;
  check(pnt_buffer_create(device, PNT_F64, blocks, &partial));
  check(pnt_buffer_create(device, PNT_F64, 1, &out));
  check(PNT_LAUNCH(kernel, NULL, COUNT, block, x, partial, out));
  check(pnt_buffer_read(out, 0, 1, &total, NULL));

  const bool right = total == 0.5 * COUNT * (COUNT + 1.0);
  printf("1 + 2 + ... + %d = %.0f on %s: %s\n", COUNT, total, pnt_device_get_info(device)->name,
         right ? "correct" : "WRONG");

  pnt_buffer_free(x);
  pnt_buffer_free(partial);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  free(values);
  return !right;
}
