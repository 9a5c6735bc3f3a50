/* A sparse matrix times a vector, on teams, threads and vector lanes.
 *
 *   spmv [ROWS_FOR_EACH_TEAM]     PANTILE_DEVICE picks the device
 */
#include "example.h"

enum { ROWS = 10000, LONGEST_ROW = 50 };

int main(int argc, char **argv) {
  const int team_rows = argument(argc, argv, 1, 32, ROWS);

  /* Whole numbers keep the sums exact in any order. */
  static int start[ROWS + 1], column[ROWS * LONGEST_ROW];
  static float value[ROWS * LONGEST_ROW], x[ROWS], y[ROWS];
  for (int r = 0; r < ROWS; ++r) {
    x[r] = (float)(r % 17 - 8);
    start[r + 1] = start[r] + r * 13 % (LONGEST_ROW + 1);
    for (int k = start[r]; k < start[r + 1]; ++k) column[k] = (r + k * 31) % ROWS, value[k] = (float)(k % 7 - 3);
  }

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/spmv.okl", NULL, &program));
  check(pnt_program_kernel(program, "spmv", &kernel));

  pnt_buffer *starts = upload(device, PNT_I32, ROWS + 1, start);
  pnt_buffer *columns = upload(device, PNT_I32, start[ROWS], column);
  pnt_buffer *values = upload(device, PNT_F32, start[ROWS], value);
  pnt_buffer *in = upload(device, PNT_F32, ROWS, x), *out;
  check(pnt_buffer_create(device, PNT_F32, ROWS, &out));
  check(PNT_LAUNCH(kernel, NULL, ROWS, team_rows, starts, columns, values, in, out));
  check(pnt_buffer_read(out, 0, ROWS, y, NULL));

  bool right = true;
  for (int r = 0; r < ROWS; ++r) {
    float total = 0;
    for (int k = start[r]; k < start[r + 1]; ++k) total += value[k] * x[column[k]];
    right &= y[r] == total;
  }
  printf("Multiplied %d rows with %d entries on %s: %s\n", ROWS, start[ROWS], pnt_device_get_info(device)->name,
         right ? "correct" : "WRONG");

  pnt_buffer_free(starts);
  pnt_buffer_free(columns);
  pnt_buffer_free(values);
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  return !right;
}
