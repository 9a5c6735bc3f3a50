/* Messages, exits and JSON output of the command. */
#include "report.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool shows_progress;

void cli_clear_progress(void) {
  if (shows_progress) fputs("\r\033[K", stderr);
  shows_progress = false;
}

static void show_progress(const char *message) {
  shows_progress = isatty(STDERR_FILENO);
  if (shows_progress) fprintf(stderr, "%s", message);
}

/* Skips exit handlers: those of a driver can hang once its device has faulted. */
static _Noreturn void leave(int status) {
  fflush(NULL);
  _Exit(status);
}

static void say(const char *kind, const char *format, va_list args) CLI_PRINTF(2, 0);
static void say(const char *kind, const char *format, va_list args) {
  fprintf(stderr, "pantile: %s: ", kind);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
}

void cli_fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  say("error", format, args);
  va_end(args);
  leave(CLI_ERROR);
}

void cli_fail_usage(const char *format, ...) {
  va_list args;
  va_start(args, format);
  say("error", format, args);
  va_end(args);
  leave(CLI_USAGE);
}

void cli_note(const char *format, ...) {
  va_list args;
  va_start(args, format);
  say("note", format, args);
  va_end(args);
}

static void print_lines(const char *message) {
  size_t length = strlen(message);
  fprintf(stderr, "%s%s", message, length && message[length - 1] == '\n' ? "" : "\n");
}

/* A message that has a place in the source already says what kind it is. */
static void relay(const char *kind, const char *message) {
  char marker[16];
  snprintf(marker, sizeof marker, "%s: ", kind);
  if (!strstr(message, marker)) fprintf(stderr, "pantile: %s", marker);
  print_lines(message);
}

void cli_check(pnt_status status) {
  if (status == PNT_OK) return;
  cli_clear_progress();
  relay("error", pnt_last_error());
  if (status == PNT_ERROR_SCRATCH) cli_note("--scratch sets the arenas; with run, --retry grows them until it fits");
  leave(status == PNT_ERROR_FINDINGS ? CLI_FINDINGS : CLI_ERROR);
}

void cli_log(pnt_log_level level, const char *message, void *user) {
  (void)user;
  cli_clear_progress();
  if (level == PNT_LOG_PROGRESS) show_progress(message);
  else if (level == PNT_LOG_DUMP) print_lines(message);
  else relay(level == PNT_LOG_WARNING ? "warning" : "note", message);
}

void *cli_alloc(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size ? size : 1);
  if (!memory) cli_fail("out of memory for %zu items of %zu bytes", count, size);
  return memory;
}

char *cli_format(const char *format, ...) {
  char *text;
  va_list args;
  va_start(args, format);
  int length = vasprintf(&text, format, args);
  va_end(args);
  if (length < 0) cli_fail("out of memory");
  return text;
}

json_t *cli_json_string(const char *text) {
  if (!text) return json_null();
  json_t *string = json_string(text);
  if (string) return string;
  char *plain = cli_format("%s", text);
  for (char *c = plain; *c; c++)
    if ((unsigned char)*c > 127) *c = '?';
  string = json_string(plain);
  free(plain);
  return string;
}

json_t *cli_json_real(double value) { return isfinite(value) ? json_real(value) : json_null(); }

void cli_json_print(json_t *object) {
  if (!object) cli_fail("out of memory");
  json_dumpf(object, stdout, JSON_INDENT(2));
  putchar('\n');
  json_decref(object);
}
