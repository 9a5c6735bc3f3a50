/* The arguments of one case: made from its words, sent to the device, and compared with what the reference left. */
#ifndef LANGUAGE_ARGUMENTS_H
#define LANGUAGE_ARGUMENTS_H

#include "cases.h"

#include <pantile.h>

/* The host copies of a buffer hold a guard zone, the elements, and another guard zone. */
typedef struct argument {
  const pnt_param_info *param;
  size_t bytes, first, length; /* of each copy; where the elements start in it; their bytes */
  unsigned char *initial, *expected, *actual;
  void *pointer; /* what the reference gets for a buffer */
  pnt_buffer *whole, *slice;
} argument;

typedef struct arguments {
  size_t count;
  argument list[MAX_WORDS];
  pnt_arg for_launch[MAX_WORDS];  /* buffers are unset until they are sent */
  void *for_reference[MAX_WORDS]; /* the address of each value */
} arguments;

/* Free the arguments whatever this returns. */
bool arguments_make(arguments *args, const pnt_kernel *kernel, const test_case *test);
void arguments_free(arguments *args);

bool arguments_send(arguments *args, pnt_device *device);
bool arguments_fetch(arguments *args);
/* Floating-point elements may differ by `tolerance` times the larger of 1 and the expected magnitude. */
bool arguments_compare(const arguments *args, double tolerance);
/* Makes what the device gave the new expectation. */
void arguments_expect_again(arguments *args);

#endif
