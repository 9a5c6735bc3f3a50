/* A convolution whose radius, and with it the size of two scratch arrays, is a run-time value. It also asks the plan
 * what that comes to.
 *
 *   convolve [RADIUS]         PANTILE_DEVICE picks the device
 */
#include "example.h"

#include <inttypes.h>

enum { ROWS = 150, COLS = 203, COUNT = ROWS * COLS, TILE = 16 };

static float convolve_point(int r, int c, int radius, const float *weights, const float *image) {
  float total = 0;
  for (int y = r - radius; y <= r + radius; ++y)
    for (int x = c - radius; x <= c + radius; ++x, ++weights)
      if (y >= 0 && y < ROWS && x >= 0 && x < COLS) total += *weights * image[y * COLS + x];
  return total;
}

int main(int argc, char **argv) {
  const int radius = argument(argc, argv, 1, 5, 100), taps = (2 * radius + 1) * (2 * radius + 1);

  /* Whole numbers keep the sums exact in any order. */
  static float image[COUNT], result[COUNT];
  float *weights = zeroed(taps, sizeof *weights);
  for (int i = 0; i < COUNT; ++i) image[i] = (float)(i * 7 % 23);
  for (int i = 0; i < taps; ++i) weights[i] = (float)(i % 5 - 1);

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/convolve.okl", NULL, &program));
  check(pnt_program_kernel(program, "convolve", &kernel));

  pnt_buffer *filter = upload(device, PNT_F32, taps, weights), *in = upload(device, PNT_F32, COUNT, image), *out;
  check(pnt_buffer_create(device, PNT_F32, COUNT, &out));
  const pnt_arg args[] = {PNT_ARG(ROWS),   PNT_ARG(COLS), PNT_ARG(TILE), PNT_ARG(radius),
                          PNT_ARG(filter), PNT_ARG(in),   PNT_ARG(out)};
  const size_t arg_count = sizeof args / sizeof *args;
  check(pnt_kernel_launch(kernel, NULL, args, arg_count));
  check(pnt_buffer_read(out, 0, COUNT, result, NULL));

  pnt_plan *plan;
  check(pnt_kernel_plan(kernel, NULL, args, arg_count, &plan));
  for (size_t i = 0; i < pnt_plan_launch(plan, 0)->array_count; ++i) {
    const pnt_array_info *array = pnt_plan_array(plan, 0, i);
    printf("%s: %" PRIu64 " bytes at level %d\n", array->name, array->bytes, array->level);
  }

  bool right = true;
  for (int i = 0; i < COUNT; ++i) right &= result[i] == convolve_point(i / COLS, i % COLS, radius, weights, image);
  printf("Convolved %d x %d floats with radius %d on %s: %s\n", ROWS, COLS, radius, pnt_device_get_info(device)->name,
         right ? "correct" : "WRONG");

  pnt_plan_free(plan);
  pnt_buffer_free(filter);
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  free(weights);
  return !right;
}
