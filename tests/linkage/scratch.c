/* Level-0 scratch stays in shared memory all the way to the instructions. A pointer that has lost its address space
 * still gives the right answer, only slowly, so no other test would notice. */
#include "listing.h"

#include <stdlib.h>

static pnt_device *device;
static pnt_program *program;

/* With `n` 0, of the general variant. */
static char *text_of(const char *name, int n, pnt_text_kind kind) {
  pnt_kernel *kernel = NULL;
  char *text = NULL;
  const pnt_arg args[3] = {pnt_arg_int(n)};
  assert_ok(pnt_program_kernel(program, name, &kernel));
  assert_ok(pnt_kernel_text(kernel, NULL, n ? args : NULL, n ? 3 : 0, kind, &text));
  return text;
}

static void check_ptx(const char *name, int n) {
  char *ptx = text_of(name, n, PNT_TEXT_PTX);
  expect_line(ptx, "ld(\\.volatile)?\\.shared", true);
  expect_line(ptx, "st(\\.volatile)?\\.shared", true);
  /* A generic access names no space between the operation and its type. */
  expect_line(ptx, "[ \t](ld|st|atom|red)(\\.(volatile|v[24]|add|min|max|and|or|xor|cas|exch))*\\.[busf][0-9]+[ \t]",
              false);
  expect_line(ptx, "^\\.func", false);
  pnt_text_free(ptx);
}

static void check_amd_code(const char *name, int n) {
  char *source = text_of(name, n, PNT_TEXT_SOURCE);
  char *listing = listing_of((pnt_compile_job){.text = source, .arch = pnt_device_get_info(device)->arch});
  expect_line(listing, "\tds_read", true);
  expect_line(listing, "\tds_write", true);
  expect_line(listing, "\tflat_", false);
  expect_line(listing, "\ts_swappc", false);
  free(listing);
  pnt_text_free(source);
}

static void scratch_is_reached_as_shared_memory(void **name) {
  static const int sizes[] = {0, 3000};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
    (backend == &pnt_backend_cuda ? check_ptx : check_amd_code)(*name, sizes[i]);
}

static void static_and_dynamic_go_together(void **state) {
  (void)state;
  static const int sizes[] = {0, 20000};
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    char *ptx = text_of("static_and_dynamic", sizes[i], PNT_TEXT_PTX);
    expect_line(ptx, "^[ \t]*\\.shared \\.align [0-9]+ \\.b8 .*\\[64\\];", true);
    expect_line(ptx, "^\\.extern \\.shared \\.align 16 \\.b8 .*\\[\\];", true);
    pnt_text_free(ptx);
  }
}

static int open_program(void **state) {
  (void)state;
  assert_ok(pnt_device_open(backend == &pnt_backend_cuda ? "arch:sm_90" : "arch:gfx90a", &device));
  assert_ok(pnt_program_from_file(device, TEST_DIR "/kernels/scratch.okl", NULL, &program));
  return 0;
}

static int close_program(void **state) {
  (void)state;
  pnt_program_free(program);
  pnt_device_free(device);
  return 0;
}

#define KERNEL(name)                                                                                                   \
  { name, scratch_is_reached_as_shared_memory, NULL, NULL, name }

int main(int argc, char **argv) {
  const struct CMUnitTest both[] = {
      KERNEL("static_and_dynamic"), KERNEL("through_helpers"), KERNEL("swapped_pointers"),
      KERNEL("over_aligned"),       KERNEL("atomics"),         KERNEL("reduced_and_scanned"),
      KERNEL("carved_by_hand"),     KERNEL("allocated"),       KERNEL("both_levels")};
  const struct CMUnitTest cuda[] = {cmocka_unit_test(static_and_dynamic_go_together)};
  rig_choose(argc, argv);
  int failed = cmocka_run_group_tests(both, open_program, close_program);
  return failed + (backend == &pnt_backend_cuda ? cmocka_run_group_tests(cuda, open_program, close_program) : 0);
}
