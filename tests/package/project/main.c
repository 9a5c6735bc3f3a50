/* Transposes a matrix with a kernel that is compiled into the program. */
#include "kernels.h"

#include <stdio.h>

#ifdef _GNU_SOURCE
#error a definition has leaked from the build of Pantile
#endif
#ifndef KERNELS
#define KERNELS "kernels/all.okl"
#endif

enum { ROWS = 70, COLS = 45, COUNT = ROWS * COLS };

int main(void) {
  static float matrix[COUNT], result[COUNT];
  for (int i = 0; i < COUNT; ++i) matrix[i] = (float)i;

  pnt_device *device = NULL;
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_buffer *in = NULL, *out = NULL;
  const pnt_build_options options = {.files = kernels, .include_dirs = (const char *[]){"include", NULL}};
  if (pnt_device_open("cpu", &device) || pnt_program_from_file(device, KERNELS, &options, &program) ||
      pnt_program_kernel(program, "transpose", &kernel) ||
      pnt_buffer_wrap(device, PNT_F32, COUNT, matrix, NULL, NULL, &in) ||
      pnt_buffer_wrap(device, PNT_F32, COUNT, result, NULL, NULL, &out) ||
      PNT_LAUNCH(kernel, NULL, ROWS, COLS, 32, in, out))
    fprintf(stderr, "%s\n", pnt_last_error());
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);

  int wrong = 0;
  for (int i = 0; i < COUNT; ++i) wrong += result[i % COLS * ROWS + i / COLS] != matrix[i];
  puts(wrong ? "WRONG" : "correct");
  return wrong > 0;
}
