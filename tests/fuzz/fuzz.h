/* What the fuzz targets share. A target aborts when a promise is broken, and libFuzzer then keeps the input. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <pantile.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void fuzz_require(bool holds, const char *promise) {
  if (holds) return;
  fprintf(stderr, "broken promise: %s\nlast error: %s\n", promise, pnt_last_error());
  abort();
}

/* Whether the call succeeded. Bad input may fail it, but only with a message, and never as a bug of Pantile's. */
static inline bool fuzz_passes(pnt_status status) {
  fuzz_require(status != PNT_ERROR_INTERNAL, "no internal error");
  fuzz_require(status == PNT_OK || *pnt_last_error(), "a failure has a message");
  fuzz_require(status != PNT_ERROR_SOURCE || strstr(pnt_last_error(), "error: "), "wrong source has a diagnostic");
  return status == PNT_OK;
}

/* It stands for absent hardware, so nothing that an input holds is ever loaded or run. */
static inline pnt_device *fuzz_device(void) {
  static pnt_device *device;
  if (!device) fuzz_require(pnt_device_open("arch:sm_90", &device) == PNT_OK, "arch:sm_90 opens");
  return device;
}

#endif
