/* What the front end's tests share: a cpu device as cmocka's state, and building a program on it. */
#ifndef TESTS_FRONT_BUILD_SOURCE_H
#define TESTS_FRONT_BUILD_SOURCE_H

#include <pantile.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

static inline int open_device(void **state) { return pnt_device_open("cpu", (pnt_device **)state) != PNT_OK; }

static inline int close_device(void **state) {
  pnt_device_free(*state);
  return 0;
}

static inline pnt_status build_source(void **state, const char *source) {
  static const char *const folders[] = {TEST_DIR, NULL};
  pnt_program *program = NULL;
  pnt_status status = pnt_program_from_string(*state, source, &(pnt_build_options){.include_dirs = folders}, &program);
  pnt_program_free(program);
  return status;
}

#endif
