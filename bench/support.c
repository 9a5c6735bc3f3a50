/* Memory, text, files and the clock. */
#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void bench_fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  fflush(stdout);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  va_end(args);
  _Exit(1);
}

void bench_check(pnt_status status) {
  if (status != PNT_OK) bench_fail("%s", pnt_last_error());
}

void *bench_alloc(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) bench_fail("out of memory");
  return memory;
}

char *bench_format(const char *format, ...) {
  char *text;
  va_list args;
  va_start(args, format);
  int length = vasprintf(&text, format, args);
  va_end(args);
  if (length < 0) bench_fail("out of memory");
  return text;
}

static char *read_part(const char *folder, const char *language, const char *name, const char *ending) {
  char *path = bench_format("%s/peers/%s/%s.%s", folder, language, name, ending), *text = NULL;
  size_t capacity = 0;
  FILE *file = fopen(path, "r");
  if (!file || getdelim(&text, &capacity, 0, file) < 0) bench_fail("cannot read %s: %s", path, strerror(errno));
  fclose(file);
  free(path);
  return text;
}

char *bench_read_peer(const char *folder, const char *language, const char *kernel, const char *ending) {
  char *common = read_part(folder, language, "common", ending), *own = read_part(folder, language, kernel, ending);
  char *text = bench_format("%s#line 1\n%s", common, own);
  free(common);
  free(own);
  return text;
}

double bench_now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}
