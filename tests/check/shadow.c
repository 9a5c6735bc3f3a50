/* The checker takes at most ten times the bytes that a kernel touches, and a fixed allowance. */
#include <pantile.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { TOUCHED = 2 << 20, ALLOWANCE = 3 << 20 };

typedef struct trial {
  const char *kernel;
  int stride; /* of floats; 0 for a kernel on bytes */
} trial;

static long peak_bytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

static pnt_status launch(pnt_kernel *kernel, const trial *t, int bytes, pnt_buffer *data) {
  return t->stride ? PNT_LAUNCH(kernel, NULL, bytes / 4, t->stride, data) : PNT_LAUNCH(kernel, NULL, bytes, data);
}

static bool stays_small(const trial *t) {
  pnt_device *device = NULL;
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_buffer *data = NULL;
  size_t bytes = (size_t)TOUCHED * (size_t)(t->stride ? t->stride : 1);
  if (pnt_device_open("check", &device) || pnt_program_from_file(device, TEST_DIR "/shadows.okl", NULL, &program) ||
      pnt_program_kernel(program, t->kernel, &kernel) || launch(kernel, t, 4096, NULL) != PNT_ERROR_FINDINGS)
    return false;
  void *memory = malloc(bytes);
  if (!memory || pnt_buffer_wrap(device, PNT_UNTYPED, bytes, memset(memory, 1, bytes), NULL, NULL, &data)) return false;

  long before = peak_bytes();
  pnt_status status = launch(kernel, t, TOUCHED, data);
  long shadow = peak_bytes() - before;
  fprintf(stderr, "%s %d: %.1f times\n", t->kernel, t->stride, (double)shadow / TOUCHED);
  return status == PNT_OK && shadow > TOUCHED && shadow < 10L * TOUCHED + ALLOWANCE;
}

/* A process has one peak, so each trial gets its own. */
static void run_trials(const trial *trials, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    pid_t child = fork();
    if (child == 0) _exit(stays_small(&trials[i]) ? 0 : 1);
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
  }
}

static void single_bytes(void **state) {
  (void)state;
  static const trial trials[] = {{"bytes_in_place", 0},  {"bytes_by_one_team", 0}, {"bytes_without_barrier", 0},
                                 {"byte_for_a_team", 0}, {"bytes_by_columns", 0},  {"shorts_then_bytes", 0}};
  run_trials(trials, sizeof trials / sizeof *trials);
}

static void scattered_floats(void **state) {
  (void)state;
  static const trial trials[] = {{"scattered", 4}, {"scattered", 5}, {"scattered", 32}};
  run_trials(trials, sizeof trials / sizeof *trials);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(single_bytes), cmocka_unit_test(scattered_floats)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
