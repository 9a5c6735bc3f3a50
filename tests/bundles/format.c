/* Bundles that are written, changed and damaged here, byte by byte as docs/bundles.md has them, and given to the public
 * API. */
#include <pantile.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { VERSION_AT = 8, SIZE_AT = 12, RECORDS_AT = 20, RECORD_HEAD = 12, CHECKSUM_BYTES = 8 };

static const char source[] = "@kernel void k(int *out) { for (int b = 0; b < 1; ++b; @outer) out[0] = VALUE; }";

static pnt_device *device;
static unsigned char bytes[1 << 18];
static size_t size, record;

/* ---- Writing ---- */

static void set(size_t at, uint64_t value, int width) {
  for (int i = 0; i < width; ++i) bytes[at + i] = (unsigned char)(value >> 8 * i);
}

static uint64_t get(size_t at) {
  uint64_t value = 0;
  for (int i = 0; i < 8; ++i) value |= (uint64_t)bytes[at + i] << 8 * i;
  return value;
}

static void put(uint64_t value, int width) {
  set(size, value, width);
  size += width;
  set(record + 4, size - record - RECORD_HEAD, 8);
}

static void put_text(const char *text) {
  put(strlen(text), 8);
  while (*text) put((unsigned char)*text++, 1);
}

/* Every record starts with a text. */
static void start(const char *tag, const char *text) {
  record = size;
  memcpy(bytes + size, tag, 4);
  size += RECORD_HEAD;
  put_text(text);
}

static void seal(void) {
  set(SIZE_AT, size, 8);
  set(size - CHECKSUM_BYTES, XXH64(bytes, size - CHECKSUM_BYTES, 0), 8);
}

static void put_program(void) {
  start("PROG", "main.okl");
  put(2, 4); /* no_fma */
  put(PNT_LANGUAGE_OKL, 4);
  put(0, 4);
  put_text("a-pass-of-another-release");
}

static void write_bundle(void (*add)(void)) {
  memcpy(bytes, "\x89PNT\r\n\x1a\n\1\0\0\0", SIZE_AT);
  size = RECORDS_AT;
  put_program();
  start("DEFN", "BASE=40");
  start("IDIR", "dir");
  start("INCL", "value.h");
  start("FILE", "main.okl");
  put_text(source);
  start("FILE", "other/value.h");
  put_text("#define VALUE (BASE + 2)");
  start("LINK", "dir/value.h");
  put(1, 4);
  if (add) add();
  size += CHECKSUM_BYTES;
  seal();
}

/* ---- Using ---- */

/* From a block of just that size, so that a sanitizer sees any read beyond it. */
static pnt_status open_bundle(bool never_compile, pnt_program **program) {
  void *exact = malloc(size ? size : 1);
  if (!exact) return PNT_ERROR_MEMORY;
  memcpy(exact, bytes, size);
  pnt_status status =
      pnt_program_from_bundle(device, exact, size, &(pnt_build_options){.never_compile = never_compile}, program);
  free(exact);
  return status;
}

/* With `saves`, the program's bundle becomes the one in hand. */
static pnt_status run(bool never_compile, bool saves) {
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_buffer *out = NULL;
  char *saved = NULL;
  int value = 0;
  pnt_status status = open_bundle(never_compile, &program);
  if (!status) status = pnt_program_kernel(program, "k", &kernel);
  if (!status) status = pnt_buffer_wrap(device, PNT_I32, 1, &value, NULL, NULL, &out);
  if (!status) status = PNT_LAUNCH(kernel, NULL, out);
  if (!status && saves) status = pnt_program_bundle(program, &saved, &size);
  assert_true(size <= sizeof bytes);
  if (saved) memcpy(bytes, saved, size);
  pnt_text_free(saved);
  pnt_buffer_free(out);
  pnt_program_free(program);
  assert_int_equal(value, status == PNT_OK ? 42 : 0);
  return status;
}

static void assert_refused(pnt_status expected, const char *words) {
  assert_int_equal(run(true, false), expected);
  if (!strstr(pnt_last_error(), words)) fail_msg("'%s' is not in: %s", words, pnt_last_error());
}

/* ---- Tests ---- */

static void add_from_a_later_release(void) {
  put_text("one more field");
  start("NEXT", "one more record");
}

static void the_documented_format_opens(void **state) {
  (void)state;
  write_bundle(add_from_a_later_release);
  assert_int_equal(run(false, true), PNT_OK);
  assert_int_equal(run(true, false), PNT_OK);
}

static void a_newer_version_is_refused(void **state) {
  (void)state;
  write_bundle(NULL);
  set(VERSION_AT, 2, 4);
  assert_refused(PNT_ERROR_FILE, "checksum");
  seal();
  assert_refused(PNT_ERROR_FILE, "newer Pantile: its format is version 2");
}

static void every_flip_and_cut_is_noticed(void **state) {
  (void)state;
  write_bundle(NULL);
  for (size_t at = 0; at < size; ++at) {
    bytes[at] ^= 1 << at % 8;
    assert_refused(PNT_ERROR_FILE, "is damaged");
    bytes[at] ^= 1 << at % 8;
  }
  ++size;
  assert_refused(PNT_ERROR_FILE, "its header says");
  for (--size; size-- > 0;) assert_refused(PNT_ERROR_FILE, "is damaged");
}

static void add_variant(void) {
  start("CODE", PNT_VERSION);
  for (int i = 0; i < 4; ++i) put_text("k");
  for (int i = 0; i < 4; ++i) put(0, 8);
  put_text("binary");
}

static void add_loose_link(void) {
  start("LINK", "x");
  put(2, 4);
}

/* A checksum does not vouch for the program that wrote the bundle. */
static void wrong_contents_under_a_right_checksum_do_no_harm(void **state) {
  (void)state;
  write_bundle(put_program);
  assert_refused(PNT_ERROR_FILE, "two programs");
  write_bundle(add_loose_link);
  assert_refused(PNT_ERROR_FILE, "leads to no file");
  size = RECORDS_AT + CHECKSUM_BYTES;
  seal();
  assert_refused(PNT_ERROR_FILE, "no program");

  static const unsigned char values[] = {0, 0x20, 0xFF};
  write_bundle(add_variant);
  for (size_t at = RECORDS_AT; at < size - CHECKSUM_BYTES; ++at) {
    unsigned char was = bytes[at];
    for (size_t i = 0; i < sizeof values; ++i) {
      bytes[at] = values[i];
      seal();
      pnt_status status = run(true, false);
      assert_true(status != PNT_OK && status != PNT_ERROR_INTERNAL && status != PNT_ERROR_MEMORY);
    }
    bytes[at] = was;
  }
}

/* Where a field of the first variant has its bytes: five texts, four hashes and the binary. */
static size_t variant_field(int field) {
  size_t at = RECORDS_AT;
  while (memcmp(bytes + at, "CODE", 4) != 0) at += RECORD_HEAD + get(at + 4);
  at += RECORD_HEAD;
  for (int i = 0; i < field; ++i) at += i < 5 ? 8 + get(at) : 8;
  return field < 5 || field == 9 ? at + 8 : at;
}

/* Gives the variant a binary that is sound and stores 43, as code from elsewhere might. */
static void make_binary_wrong(void) {
  static unsigned char other[sizeof bytes];
  write_bundle(NULL);
  ((char *)memmem(bytes, size, "BASE=40", 7))[6] = '1';
  seal();
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  char *saved = NULL;
  assert_int_equal(open_bundle(false, &program), PNT_OK);
  assert_int_equal(pnt_program_kernel(program, "k", &kernel), PNT_OK);
  assert_int_equal(pnt_kernel_prepare(kernel, NULL, NULL, 0), PNT_OK);
  assert_int_equal(pnt_program_bundle(program, &saved, &size), PNT_OK);
  memcpy(bytes, saved, size);
  pnt_text_free(saved);
  pnt_program_free(program);
  size_t from = variant_field(9) - 8, length = size - from;
  memcpy(other, bytes + from, length);

  write_bundle(NULL);
  assert_int_equal(run(false, true), PNT_OK);
  size_t head = variant_field(0) - 8 - RECORD_HEAD;
  from = variant_field(9) - 8;
  memcpy(bytes + from, other, length);
  size = from + length;
  set(head + 4, size - CHECKSUM_BYTES - head - RECORD_HEAD, 8);
}

static void a_variant_from_elsewhere_is_never_run(void **state) {
  (void)state;
  static const struct {
    int field;
    size_t byte;
    const char *reason;
  } changes[] = {{0, 0, "it was built by Pantile"},
                 {1, 12, "built for another processor"},
                 {6, 0, "lacks the variant"},
                 {7, 0, "generates other code"}};
  for (size_t i = 0; i < sizeof changes / sizeof *changes; ++i) {
    make_binary_wrong();
    bytes[variant_field(changes[i].field) + changes[i].byte] ^= 1;
    seal();
    assert_refused(PNT_ERROR_UNAVAILABLE, changes[i].reason);
    assert_int_equal(run(false, true), PNT_OK);
    assert_int_equal(run(true, false), PNT_OK);
  }
}

static void a_binary_that_does_not_load_is_built_again(void **state) {
  (void)state;
  write_bundle(NULL);
  assert_int_equal(run(false, true), PNT_OK);
  bytes[variant_field(9)] ^= 1;
  seal();
  assert_refused(PNT_ERROR_DEVICE, "cannot load");
  assert_int_equal(run(false, true), PNT_OK);
  assert_int_equal(run(true, false), PNT_OK);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_documented_format_opens),
                                     cmocka_unit_test(a_newer_version_is_refused),
                                     cmocka_unit_test(every_flip_and_cut_is_noticed),
                                     cmocka_unit_test(wrong_contents_under_a_right_checksum_do_no_harm),
                                     cmocka_unit_test(a_variant_from_elsewhere_is_never_run),
                                     cmocka_unit_test(a_binary_that_does_not_load_is_built_again)};
  if (pnt_device_open("cpu", &device) != PNT_OK) return EXIT_FAILURE;
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  pnt_device_free(device);
  return failures;
}
