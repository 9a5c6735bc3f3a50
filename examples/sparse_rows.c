/* Rows of very unequal length, each with a workspace of its own size. The first launch has a small arena on chip, which
 * suits nearly every row. The others stay marked, and a second launch finishes them from main memory.
 *
 *   sparse_rows               PANTILE_DEVICE picks the device
 */
#include "example.h"

enum { ROWS = 2000, FIRST_ARENA_BYTES = 1024 };

static int row_length(int r) { return r % 400 == 7 ? 3000 + r : 1 + r * 37 % 60; }

static pnt_kernel *build(pnt_device *device, const char *level, pnt_program **program) {
  pnt_kernel *kernel;
  pnt_build_options options = {.defines = (const char *[]){level, NULL}};
  check(pnt_program_from_file(device, KERNEL_DIR "/sparse_rows.okl", &options, program));
  check(pnt_program_kernel(*program, "row_medians", &kernel));
  return kernel;
}

static int ascending(const void *a, const void *b) {
  float left = *(const float *)a, right = *(const float *)b;
  return (left > right) - (left < right);
}

int main(void) {
  static int start[ROWS + 1], pending[ROWS];
  static float median[ROWS];
  for (int r = 0; r < ROWS; ++r) start[r + 1] = start[r] + row_length(r), pending[r] = 1;
  float *values = zeroed(start[ROWS], sizeof *values);
  for (int i = 0; i < start[ROWS]; ++i) values[i] = (float)(i * 7919 % 1009);

  pnt_device *device;
  pnt_program *on_chip, *in_memory;
  check(pnt_device_open("auto", &device));
  pnt_kernel *first = build(device, "LEVEL=0", &on_chip), *second = build(device, "LEVEL=1", &in_memory);
  pnt_buffer *starts = upload(device, PNT_I32, ROWS + 1, start), *in = upload(device, PNT_F32, start[ROWS], values);
  pnt_buffer *out = upload(device, PNT_F32, ROWS, median), *marks = upload(device, PNT_I32, ROWS, pending);

  /* A failed allocation is reported by the wait. What the kernel did stays done, and the stream stays usable. */
  pnt_launch_options small = {.scratch[0].per_team = FIRST_ARENA_BYTES};
  check(PNT_LAUNCH(first, &small, ROWS, starts, in, out, marks));
  pnt_status status = pnt_stream_wait(pnt_device_stream(device));
  if (status != PNT_ERROR_SCRATCH) check(status);

  int left = 0, longest = 0;
  check(pnt_buffer_read(marks, 0, ROWS, pending, NULL));
  for (int r = 0; r < ROWS; ++r) {
    left += pending[r];
    if (pending[r] && row_length(r) > longest) longest = row_length(r);
  }
  if (status == PNT_ERROR_SCRATCH) {
    pnt_launch_options large = {.scratch[1].per_team = longest * sizeof(float)};
    check(PNT_LAUNCH(second, &large, ROWS, starts, in, out, marks));
  }
  check(pnt_buffer_read(out, 0, ROWS, median, NULL));

  bool right = true;
  for (int r = 0; r < ROWS; ++r) {
    qsort(values + start[r], row_length(r), sizeof *values, ascending);
    right &= median[r] == values[start[r] + row_length(r) / 2];
  }
  printf("Medians of %d rows on %s, %d of them by a second launch: %s\n", ROWS, pnt_device_get_info(device)->name, left,
         right ? "correct" : "WRONG");

  pnt_buffer_free(starts);
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_buffer_free(marks);
  pnt_program_free(on_chip);
  pnt_program_free(in_memory);
  pnt_device_free(device);
  free(values);
  return !right;
}
