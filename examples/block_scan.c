/* Runs the kernel of a CUDA file, unchanged, on any device: a template with warp shuffles and dynamic shared memory.
 *
 *   block_scan [WARPS]      PANTILE_DEVICE picks the device
 */
#include "example.h"

enum { ROWS = 20, LENGTH = 1000, COUNT = ROWS * LENGTH, WARP = 32 };

int main(int argc, char **argv) {
  const uint32_t warps = (uint32_t)argument(argc, argv, 1, 4, 1000);
  int *values = zeroed(COUNT, sizeof *values), *sums = zeroed(COUNT, sizeof *sums);
  for (int i = 0; i < COUNT; ++i) values[i] = i % 7;

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/block_scan.cu", NULL, &program));
  check(pnt_program_kernel(program, "rows::scan<int>", &kernel));

  pnt_buffer *in = upload(device, PNT_I32, COUNT, values), *out;
  check(pnt_buffer_create(device, PNT_I32, COUNT, &out));
  /* <<<ROWS, warps * WARP, warps * sizeof(int)>>> */
  pnt_launch_options shape = {.grid = {ROWS}, .block = {warps * WARP}, .scratch[0].per_team = warps * sizeof(int)};
  check(PNT_LAUNCH(kernel, &shape, LENGTH, in, out));
  check(pnt_buffer_read(out, 0, COUNT, sums, NULL));

  bool right = true;
  for (int i = 0; i < COUNT; ++i) right &= sums[i] == values[i] + (i % LENGTH ? sums[i - 1] : 0);
  printf("prefix sums of %d rows on %s: %s\n", ROWS, pnt_device_get_info(device)->name, right ? "correct" : "WRONG");

  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  free(values);
  free(sums);
  return !right;
}
