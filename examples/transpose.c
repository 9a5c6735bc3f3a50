/* Transposes a matrix through a tile whose size is a run-time value, checks the result, and times it beside the same
 * loops in C with OpenMP.
 *
 *   transpose [TILE]          PANTILE_DEVICE picks the device
 */
#include "example.h"

#include <omp.h>
#include <string.h>

enum { ROWS = 4000, COLS = 4000, COUNT = ROWS * COLS, ROUNDS = 9 };

/* transpose.okl read as C, with the advantage of a constant tile. */
static void transpose_in_c(int rows, int cols, const float *restrict in, float *restrict out) {
  enum { TILE = 32 };
#pragma omp parallel for
  for (int r0 = 0; r0 < rows; r0 += TILE)
    for (int c0 = 0; c0 < cols; c0 += TILE) {
      float t[TILE][TILE + 1];
      for (int y = 0; y < TILE; ++y)
        for (int x = 0; x < TILE; ++x)
          if (r0 + y < rows && c0 + x < cols) t[y][x] = in[(r0 + y) * cols + c0 + x];
      for (int y = 0; y < TILE; ++y)
        for (int x = 0; x < TILE; ++x)
          if (c0 + y < cols && r0 + x < rows) out[(c0 + y) * rows + r0 + x] = t[x][y];
    }
}

static bool is_transpose(const float *matrix, const float *result) {
  for (int c = 0; c < COLS; ++c)
    for (int r = 0; r < ROWS; ++r)
      if (result[c * ROWS + r] != matrix[r * COLS + c]) return false;
  return true;
}

static int ascending(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

static double median_ms(double seconds[ROUNDS]) {
  qsort(seconds, ROUNDS, sizeof *seconds, ascending);
  return 1e3 * seconds[ROUNDS / 2];
}

int main(int argc, char **argv) {
  const int tile = argument(argc, argv, 1, 32, ROWS);
  float *matrix = zeroed(COUNT, sizeof *matrix), *result = zeroed(COUNT, sizeof *result);
  for (int i = 0; i < COUNT; ++i) matrix[i] = (float)i;

  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  check(pnt_device_open("auto", &device));
  check(pnt_program_from_file(device, KERNEL_DIR "/transpose.okl", NULL, &program));
  check(pnt_program_kernel(program, "transpose", &kernel));

  /* Copy in, launch, copy back. The host never says how much scratch the tile needs. */
  pnt_buffer *in = upload(device, PNT_F32, COUNT, matrix), *out;
  check(pnt_buffer_create(device, PNT_F32, COUNT, &out));
  check(PNT_LAUNCH(kernel, NULL, ROWS, COLS, tile, in, out));
  check(pnt_buffer_read(out, 0, COUNT, result, NULL));
  bool right = is_transpose(matrix, result);

  const pnt_device_info *info = pnt_device_get_info(device);
  printf("Transposed %d x %d floats on %s (%s): %s\n", ROWS, COLS, info->name, info->description,
         right ? "correct" : "WRONG");

  /* The checker's time says nothing about the kernel's. */
  if (strcmp(info->name, "check") != 0) {
    double ours[ROUNDS], theirs[ROUNDS];
    memset(result, 0, COUNT * sizeof *result);
    for (int round = 0; round < ROUNDS; ++round) {
      double start = omp_get_wtime();
      check(PNT_LAUNCH(kernel, NULL, ROWS, COLS, tile, in, out));
      check(pnt_stream_wait(pnt_device_stream(device)));
      double middle = omp_get_wtime();
      transpose_in_c(ROWS, COLS, matrix, result);
      theirs[round] = omp_get_wtime() - middle;
      ours[round] = middle - start;
    }
    right = right && is_transpose(matrix, result);
    printf("%8.2f ms  Pantile, tile = %d at run time\n", median_ms(ours), tile);
    printf("%8.2f ms  the same loops in C with OpenMP, tile = 32 at compile time\n", median_ms(theirs));
    printf("Pantile is %.2f times as fast (medians of %d).\n", median_ms(theirs) / median_ms(ours), ROUNDS);
  }

  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  free(matrix);
  free(result);
  return !right;
}
