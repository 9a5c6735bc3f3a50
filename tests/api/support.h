/* What the tests of the public API share. Each test gets a fresh device; whatever it makes with the functions below,
 * and whatever it changes with set_env, is put back after it. */
#ifndef TESTS_API_SUPPORT_H
#define TESTS_API_SUPPORT_H

#include <pantile.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>

#define SOURCE(...) #__VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))

extern const char shared_kernels[]; /* the text of kernels.okl */
extern const char *device_name;
extern pnt_device *device;

int set_up(void **state);
int tear_down(void **state);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define GROUP(name, ...)                                                                                               \
  int run_##name(void) {                                                                                               \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                                                                   \
    return cmocka_run_group_tests_name(#name, tests, NULL, NULL);                                                      \
  }
#define FOR_EACH_GROUP(X)                                                                                              \
  X(devices)                                                                                                           \
  X(buffers)                                                                                                           \
  X(streams)                                                                                                           \
  X(programs)                                                                                                          \
  X(launches)                                                                                                          \
  X(grids)                                                                                                             \
  X(scratch) X(queries) X(threads) X(cache) X(cpu) X(bundles) X(files) X(faults) X(forks) X(soak) X(cuda_source)
#define DECLARE_GROUP(name) int run_##name(void);
FOR_EACH_GROUP(DECLARE_GROUP)

/* The call gives the status, and its message holds each of the words. */
#define FAILS(call, status, ...) check_status(call, status, (const char *[]){__VA_ARGS__, NULL}, __FILE__, __LINE__)
#define OK(call) check_status(call, PNT_OK, (const char *[]){NULL}, __FILE__, __LINE__)
void check_status(pnt_status got, pnt_status expected, const char *const *words, const char *file, int line);

bool on_cpu(void);
/* Another device; a name that starts with a comma adds options to the one under test. */
pnt_device *open_device(const char *name);
pnt_stream *new_stream(pnt_device *owner);
pnt_event *new_event(pnt_device *owner);
pnt_buffer *new_buffer(pnt_device *owner, pnt_type type, size_t count);
/* A buffer of ints, each `value`. */
pnt_buffer *new_ints(pnt_device *owner, size_t count, int value);
/* Reads element `index` of a buffer of ints. */
int int_at(pnt_buffer *buffer, size_t index);
/* Frees the program after the test. */
pnt_program *kept_program(pnt_program *program);
pnt_kernel *kernel_from(pnt_device *owner, const char *source, const pnt_build_options *options);
/* A kernel of kernels.okl. */
pnt_kernel *load_with(pnt_device *owner, const char *name, pnt_specialize policy);
/* The same for the device under test, never specialised, so that few variants are built. */
pnt_kernel *load(const char *name);

/* What kernel `mirror` leaves in element `team` of its output. */
int mirror_result(int team, int size);

/* All that was logged during the test, a line for each message. */
const char *logged(void);
int occurrences(const char *text, const char *word);

/* NULL unsets. */
void set_env(const char *name, const char *value);
/* The path of `name` in a folder of the test's own. */
const char *temporary(const char *name);
const char *write_temporary(const char *name, const char *text);

/* The files that match a pattern, which may have {braces}; the process's mappings whose names hold a word. */
size_t count_files(const char *pattern);
size_t count_mappings(const char *word);

/* PANTILE_TEST_LONG is set: the tests of faults go on for minutes, and print their figures. */
bool is_long_run(void);

/* Endings are as waitpid gives them. A forked child that fails a check, or hangs, ends by a signal. */
int ending_of_child(void (*work)(void));
pid_t start_self(const char *flag);
int ending_of(pid_t child);

/* What `test_api --child` does: builds and launches a small kernel, and gives an exit status. */
int child_main(void);
/* `test_api --openmp-host` uses OpenMP, and then forks a child that launches. */
int openmp_host_main(void);

#endif
