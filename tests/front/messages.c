/* Builds each kernel file in messages/, and compares the diagnostics with those that its comments expect:
 *
 *   x = y % 2;
 *   //    ^ error: part of the message      at that column of the last line of code; `//<` means column 1
 *   // other.h:3:7: note: part of it        anywhere else
 *
 * Every error and warning must be expected, so a cascade fails the test. Notes are checked only where expected. A .cu
 * file reports one error for each of its kernels, when that is asked for. */
#include "build_source.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LINE = 1024, MAX_DIAGNOSTICS = 128 };

/* The first line of each, as "file:line:col: severity: message" without the file's folder. */
typedef struct diagnostics {
  char lines[MAX_DIAGNOSTICS][MAX_LINE];
  int count;
} diagnostics;

static void collect(diagnostics *found, const char *text) {
  static const char folder[] = TEST_DIR "/messages/";
  while (*text) {
    size_t length = strcspn(text, "\n"), skipped = sizeof folder - 1;
    if (strncmp(text, folder, skipped) == 0 && found->count < MAX_DIAGNOSTICS)
      snprintf(found->lines[found->count++], MAX_LINE, "%.*s", (int)(length - skipped), text + skipped);
    text += length + (text[length] == '\n');
  }
}

static void collect_warning(pnt_log_level level, const char *message, void *found) {
  if (level == PNT_LOG_WARNING) collect(found, message);
}

/* If the line is an expectation, writes it out as "file:line:col: severity: text". */
static bool read_expectation(const char *line, const char *file, int code_line, char expected[MAX_LINE]) {
  const char *comment = line + strspn(line, " ");
  if (strncmp(comment, "//", 2) != 0) return false;
  const char *mark = comment + 2 + strspn(comment + 2, " ");
  if (*mark == '^' || *mark == '<')
    snprintf(expected, MAX_LINE, "%s:%d:%d:%s", file, code_line, *mark == '<' ? 1 : (int)(mark - line) + 1, mark + 1);
  else snprintf(expected, MAX_LINE, "%s", mark);
  return strstr(expected, ": error: ") || strstr(expected, ": warning: ") || strstr(expected, ": note: ");
}

/* Removes the diagnostic that meets the expectation. */
static bool cross_off(diagnostics *found, const char *expected) {
  const char *text = strstr(strstr(expected, ": ") + 2, ": ") + 2;
  size_t prefix = (size_t)(text - expected);
  for (int i = 0; i < found->count; ++i) {
    if (strncmp(found->lines[i], expected, prefix) != 0 || !strstr(found->lines[i] + prefix, text)) continue;
    found->lines[i][0] = '\0';
    return true;
  }
  return false;
}

static int count_differences(const char *path, diagnostics *found, bool *expects_error) {
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  char line[MAX_LINE], expected[MAX_LINE];
  int differences = 0, code_line = 0;
  for (int number = 1; fgets(line, sizeof line, file); ++number) {
    line[strcspn(line, "\n")] = '\0';
    if (!read_expectation(line, strrchr(path, '/') + 1, code_line, expected)) {
      code_line = number;
      continue;
    }
    *expects_error |= strstr(expected, ": error: ") != NULL;
    if (cross_off(found, expected)) continue;
    print_error("missing:    %s\n", expected);
    differences++;
  }
  fclose(file);
  for (int i = 0; i < found->count; ++i) {
    if (!found->lines[i][0] || strstr(found->lines[i], ": note: ")) continue;
    print_error("unexpected: %s\n", found->lines[i]);
    differences++;
  }
  return differences;
}

static bool file_passes(pnt_device *device, const char *path) {
  static diagnostics found;
  found.count = 0;
  pnt_program *program = NULL;
  pnt_log_set(collect_warning, &found);
  pnt_status status = pnt_program_from_file(device, path, NULL, &program);
  if (status != PNT_OK) collect(&found, pnt_last_error());
  for (size_t i = 0; i < pnt_program_kernel_count(program); ++i) {
    pnt_kernel *kernel = NULL;
    pnt_status own = pnt_program_kernel(program, pnt_program_kernel_name(program, i), &kernel);
    if (own == PNT_OK) continue;
    status = own;
    collect(&found, pnt_last_error());
  }
  pnt_log_set(NULL, NULL);
  bool expects_error = false;
  int differences = count_differences(path, &found, &expects_error);
  bool has_right_status = status == (expects_error ? PNT_ERROR_SOURCE : PNT_OK);
  if (!has_right_status) print_error("%s: status %d: %s\n", path, (int)status, status ? pnt_last_error() : "");
  pnt_program_free(program);
  return has_right_status && differences == 0;
}

static void each_file_gives_the_messages_that_it_expects(void **state) {
  glob_t files;
  assert_int_equal(glob(TEST_DIR "/messages/*.okl", 0, NULL, &files), 0);
  assert_int_equal(glob(TEST_DIR "/messages/*.cu", GLOB_APPEND, NULL, &files), 0);
  int failures = 0;
  for (size_t i = 0; i < files.gl_pathc; ++i) failures += !file_passes(*state, files.gl_pathv[i]);
  globfree(&files);
  assert_int_equal(failures, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_file_gives_the_messages_that_it_expects)};
  return cmocka_run_group_tests(tests, open_device, close_device);
}
