/* What every part of the driver needs: memory that cannot run out, growing text, and the reason for a failure. */
#ifndef LANGUAGE_SUPPORT_H
#define LANGUAGE_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These end the process when memory is exhausted. `allocate` gives zeroed bytes, aligned for any kernel type. */
void *allocate(size_t bytes);
void *resize(void *block, size_t bytes);
char *format(const char *pattern, ...) PRINTF_LIKE(1);
/* `*text` may be NULL. */
void append(char **text, const char *pattern, ...) PRINTF_LIKE(2);

/* Records why the present test failed, and is false. */
#define FAIL(...) (record_failure(__VA_ARGS__), false)
void record_failure(const char *pattern, ...) PRINTF_LIKE(1);
const char *last_failure(void);

/* NULL, with a failure recorded, if the file cannot be read. */
char *read_text(const char *path);
uint64_t hash_text(const char *text);

/* Collects what the process, or a library in it, writes to a standard stream. */
typedef struct capture {
  FILE *stream, *file;
  int saved;
} capture;

bool capture_begin(capture *into, FILE *stream);
char *capture_end(capture *from);

#endif
