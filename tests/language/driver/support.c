/* Memory, text and stream capture for the driver. */
#include "support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_ALIGNMENT = 256 };

static char failure[4096];

static void *present(void *block) {
  if (block) return block;
  fputs("out of memory\n", stderr);
  exit(2);
}

void *allocate(size_t bytes) {
  size_t rounded = (bytes / BLOCK_ALIGNMENT + 1) * BLOCK_ALIGNMENT;
  return memset(present(aligned_alloc(BLOCK_ALIGNMENT, rounded)), 0, rounded);
}

void *resize(void *block, size_t bytes) { return present(realloc(block, bytes)); }

static char *format_list(const char *pattern, va_list values) {
  char *text;
  return present(vasprintf(&text, pattern, values) < 0 ? NULL : text);
}

char *format(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  char *text = format_list(pattern, values);
  va_end(values);
  return text;
}

void append(char **text, const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  char *tail = format_list(pattern, values);
  va_end(values);
  size_t head_length = *text ? strlen(*text) : 0, tail_size = strlen(tail) + 1;
  *text = resize(*text, head_length + tail_size);
  memcpy(*text + head_length, tail, tail_size);
  free(tail);
}

void record_failure(const char *pattern, ...) {
  va_list values;
  va_start(values, pattern);
  vsnprintf(failure, sizeof failure, pattern, values);
  va_end(values);
}

const char *last_failure(void) { return failure; }

static char *read_and_close(FILE *file) {
  fseek(file, 0, SEEK_END);
  long size = ftell(file);
  rewind(file);
  char *text = allocate(size > 0 ? (size_t)size + 1 : 1);
  if (size > 0) text[fread(text, 1, (size_t)size, file)] = 0;
  fclose(file);
  return text;
}

char *read_text(const char *path) {
  FILE *file = fopen(path, "rb");
  if (file) return read_and_close(file);
  record_failure("cannot read %s: %s", path, strerror(errno));
  return NULL;
}

uint64_t hash_text(const char *text) {
  uint64_t hash = 14695981039346656037U; /* FNV-1a */
  for (; *text; ++text) hash = (hash ^ (unsigned char)*text) * 1099511628211U;
  return hash;
}

bool capture_begin(capture *into, FILE *stream) {
  fflush(stream);
  *into = (capture){stream, tmpfile(), -1};
  if (!into->file) return FAIL("cannot make a temporary file: %s", strerror(errno));
  into->saved = dup(fileno(stream));
  dup2(fileno(into->file), fileno(stream));
  return true;
}

char *capture_end(capture *from) {
  fflush(from->stream);
  dup2(from->saved, fileno(from->stream));
  close(from->saved);
  return read_and_close(from->file);
}
