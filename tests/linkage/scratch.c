/* Level-0 scratch stays in shared memory all the way to the instructions. A pointer that has lost its address space
 * still gives the right answer, only slowly, so no other test would notice. */
#include "backends/rig.h"

#include <regex.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pnt_device *device;
static pnt_program *program;

static void expect_line(const char *listing, const char *pattern, bool wanted) {
  regex_t regex;
  regmatch_t match;
  assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
  bool found = regexec(&regex, listing, 1, &match, 0) == 0;
  regfree(&regex);
  if (found && !wanted) fail_msg("found %.*s", (int)strcspn(listing + match.rm_so, "\n"), listing + match.rm_so);
  if (!found && wanted) fail_msg("nothing matches %s", pattern);
}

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

static char *disassemble(const pnt_blob *object) {
  char input[] = "code-object-XXXXXX", output[] = "listing-XXXXXX";
  int input_file = mkstemp(input), output_file = mkstemp(output), status = -1;
  assert_ok(pnt_file_write(input, object->bytes, object->size));
  char *argv[] = {OBJDUMP, "--disassemble", input, NULL};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_file, STDOUT_FILENO);
  pid_t child = 0;
  if (posix_spawn(&child, argv[0], &actions, NULL, argv, environ) == 0) waitpid(child, &status, 0);
  posix_spawn_file_actions_destroy(&actions);

  pnt_blob listing;
  assert_ok(pnt_file_read(output, &listing));
  close(input_file), close(output_file);
  unlink(input), unlink(output);
  assert_int_equal(status, 0);
  return listing.bytes;
}

static void check_amd_code(const char *name, int n) {
  char *source = text_of(name, n, PNT_TEXT_SOURCE);
  pnt_blob object;
  assert_ok(toolchain->compile(&(pnt_compile_job){.text = source, .arch = pnt_device_get_info(device)->arch}, &object));
  char *listing = disassemble(&object);
  expect_line(listing, "\tds_read", true);
  expect_line(listing, "\tds_write", true);
  expect_line(listing, "\tflat_", false);
  expect_line(listing, "\ts_swappc", false);
  free(listing);
  free(object.bytes);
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
