/* The `check` device through the C API: what the command cannot pass to a kernel, and the findings as structs. */
#include <pantile.h>

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char source[] = "@kernel void copy(int n, const int *in, int *out) {\n"
                             "  for (int b = 0; b < 2; ++b; @outer)\n"
                             "    for (int t = 0; t < n; ++t; @inner) out[b * n + t] = in[b * n + t] + (in == out);\n"
                             "}\n"
                             "typedef struct { int *to; int count; } span;\n"
                             "@kernel void point(int *data, span *spans) {\n"
                             "  for (int b = 0; b < 2; ++b; @outer) spans[b] = (span){data + 4 * b, 4};\n"
                             "}\n"
                             "@kernel void follow(int extra, const span *spans) {\n"
                             "  for (int b = 0; b < 2; ++b; @outer)\n"
                             "    for (int t = 0; t < 4 + extra; ++t; @inner) spans[b].to[t] = 10 * b + t;\n"
                             "}\n";

typedef struct span {
  int *to;
  int count;
} span;

static pnt_device *device;
static pnt_program *program;

static pnt_kernel *kernel(const char *name) {
  pnt_kernel *found = NULL;
  pnt_program_kernel(program, name, &found);
  return found;
}

static pnt_buffer *wrap(void *memory, pnt_type type, size_t count) {
  pnt_buffer *buffer = NULL;
  pnt_buffer_wrap(device, type, count, memory, NULL, NULL, &buffer);
  return buffer;
}

static pnt_buffer *slice(pnt_buffer *whole, size_t first, size_t count) {
  pnt_buffer *part = NULL;
  assert_int_equal(pnt_buffer_slice(whole, first, count, &part), PNT_OK);
  return part;
}

static const pnt_finding_info *expect(size_t index, const char *kind, const char *element) {
  const pnt_finding_info *finding = pnt_last_finding(index);
  assert_non_null(finding);
  assert_string_equal(finding->kind, kind);
  assert_string_equal(finding->element, element);
  assert_non_null(strstr(pnt_last_error(), finding->text));
  return finding;
}

static void a_slice_has_its_own_bounds(void **state) {
  (void)state;
  int from[8] = {1, 2, 3, 4, 5, 6, 7, 8}, to[10] = {0};
  pnt_buffer *in = wrap(from, PNT_I32, 8), *whole = wrap(to, PNT_I32, 10), *out = slice(whole, 1, 6);
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 4, in, out), PNT_ERROR_FINDINGS);
  const pnt_finding_info *finding = expect(0, "out-of-bounds", "out[6]");
  assert_null(pnt_last_finding(1));
  assert_string_equal(finding->array, "out");
  assert_int_equal(finding->count, 2);
  assert_null(finding->earlier);
  assert_string_equal(finding->access->action, "write");
  assert_string_equal(finding->access->file, "faults.okl");
  assert_int_equal(finding->access->line, 3);
  assert_int_equal(finding->access->team[0], 1);
  assert_int_equal(finding->access->thread[0], 2);
  assert_int_equal(finding->access->lane, -1);
  assert_memory_equal(to, ((int[]){0, 1, 2, 3, 4, 5, 6, 0, 0, 0}), sizeof to);

  assert_int_equal(pnt_stream_wait(pnt_device_stream(device)), PNT_OK);
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 3, in, out), PNT_OK);
  assert_null(pnt_last_finding(0));
  pnt_buffer_free(in);
  pnt_buffer_free(whole);
  pnt_buffer_free(out);
}

static void buffers_that_overlap_are_one_memory(void **state) {
  (void)state;
  int data[16] = {0};
  pnt_buffer *whole = wrap(data, PNT_I32, 16), *upper = slice(whole, 8, 8), *later = slice(whole, 4, 8);
  pnt_buffer *again = wrap(data + 1, PNT_I32, 8);
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 4, whole, whole), PNT_OK);
  assert_int_equal(data[7], 1);
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 4, whole, upper), PNT_OK);

  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 4, whole, later), PNT_ERROR_FINDINGS);
  const pnt_finding_info *finding = expect(0, "race", "in[4]");
  assert_int_equal(finding->count, 4);
  assert_int_equal(finding->access->team[0], 1);
  assert_int_equal(finding->earlier->team[0], 0);
  assert_string_equal(finding->earlier->action, "write");

  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 4, again, whole), PNT_ERROR_FINDINGS);
  assert_int_equal(expect(0, "race", "out[1]")->count, 7);
  pnt_buffer *all[] = {whole, upper, later, again};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) pnt_buffer_free(all[i]);
}

static void a_null_buffer_is_named(void **state) {
  (void)state;
  int data[2] = {5, 5};
  pnt_buffer *out = wrap(data, PNT_I32, 2);
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 1, NULL, out), PNT_ERROR_FINDINGS);
  assert_int_equal(expect(0, "null", "in[0]")->count, 2);
  assert_int_equal(data[1], 0);
  pnt_buffer_free(out);
}

static void stored_pointers_are_real_and_are_followed(void **state) {
  (void)state;
  static int data[9]; /* well away from the table */
  span spans[2];
  pnt_buffer *numbers = wrap(data, PNT_I32, 8), *table = wrap(spans, PNT_UNTYPED, sizeof spans);
  assert_int_equal(PNT_LAUNCH(kernel("point"), NULL, numbers, table), PNT_OK);
  assert_ptr_equal(spans[1].to, data + 4);
  assert_int_equal(PNT_LAUNCH(kernel("follow"), NULL, 0, table), PNT_OK);
  assert_int_equal(data[7], 13);

  assert_int_equal(PNT_LAUNCH(kernel("follow"), NULL, 1, table), PNT_ERROR_FINDINGS);
  expect(0, "race", "(buffer)[4]");
  expect(1, "out-of-bounds", "(buffer)[8]");
  assert_int_equal(data[8], 0);

  pnt_buffer_free(numbers);
  data[0] = -1;
  assert_int_equal(PNT_LAUNCH(kernel("follow"), NULL, 0, table), PNT_ERROR_FINDINGS);
  assert_int_equal(pnt_last_finding(0)->count, 8);
  assert_null(pnt_last_finding(0)->array);
  assert_int_equal(data[0], -1);
  pnt_buffer_free(table);
}

/* Launches over and over with `*count` elements too few, and clears it unless each launch finds just that. */
static void *launch_short(void *data) {
  size_t *count = data;
  int from[8] = {0}, to[8];
  pnt_buffer *in = wrap(from, PNT_I32, 8), *out = wrap(to, PNT_I32, 8 - *count);
  for (int i = 0; i < 50; ++i)
    if (PNT_LAUNCH(kernel("copy"), NULL, 4, in, out) != PNT_ERROR_FINDINGS || pnt_last_finding(0)->count != *count)
      *count = 0;
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  return NULL;
}

static void each_thread_has_its_own_findings(void **state) {
  (void)state;
  size_t counts[] = {1, 2, 3};
  pthread_t threads[3];
  for (size_t i = 0; i < 3; ++i) assert_int_equal(pthread_create(&threads[i], NULL, launch_short, &counts[i]), 0);
  for (size_t i = 0; i < 3; ++i) {
    pthread_join(threads[i], NULL);
    assert_int_equal(counts[i], i + 1);
  }
}

static void findings_outlive_their_program(void **state) {
  (void)state;
  assert_int_equal(PNT_LAUNCH(kernel("copy"), NULL, 1, NULL, NULL), PNT_ERROR_FINDINGS);
  pnt_program_free(program);
  program = NULL;
  assert_non_null(strstr(pnt_last_finding(1)->text, "out[b * n + t] ="));
  assert_string_equal(pnt_last_finding(1)->access->file, "faults.okl");
}

int main(void) {
  if (pnt_device_open("check", &device) != PNT_OK ||
      pnt_program_from_string(device, source, &(pnt_build_options){.name = "faults.okl"}, &program) != PNT_OK)
    return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_slice_has_its_own_bounds),       cmocka_unit_test(buffers_that_overlap_are_one_memory),
      cmocka_unit_test(a_null_buffer_is_named),           cmocka_unit_test(stored_pointers_are_real_and_are_followed),
      cmocka_unit_test(each_thread_has_its_own_findings), cmocka_unit_test(findings_outlive_their_program),
  };
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  pnt_program_free(program);
  pnt_device_free(device);
  return failed;
}
