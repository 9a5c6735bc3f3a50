/* The cases of a kernel file, read from its `// build:`, `// with:` and `// case:` lines. docs/testing.md has the
 * format. */
#ifndef LANGUAGE_CASES_H
#define LANGUAGE_CASES_H

#include "support.h"

enum { MAX_WORDS = 96 };

/* NAME=VALUE, or NAME alone with an empty value. The names of options begin with "--". */
typedef struct word {
  char *name;
  const char *value;
} word;

/* A case's own words follow those of the `with` line above it, and the last word of a name counts. */
typedef struct test_case {
  int line;
  size_t word_count;
  word words[MAX_WORDS];
} test_case;

typedef struct test_file {
  const char *path;
  char *source;
  test_case build;
  const char *defines[MAX_WORDS + 1]; /* from the build line; ends with NULL */
  size_t case_count;
  test_case *cases;
} test_file;

/* Free the file whatever this returns. */
bool test_file_read(test_file *file, const char *path);
void test_file_free(test_file *file);

/* NULL if the case has no such word. */
const char *case_value(const test_case *test, const char *name);

/* Reads an integer expression over the case's scalars, with + - * / and parentheses, and steps past it and past the
 * `:` or `,` that follows. */
bool case_integer(const test_case *test, const char **text, int64_t *value);
/* The same for the whole value of a word; `*value` stays as it is if there is no such word. */
bool case_option(const test_case *test, const char *name, int64_t *value);

#endif
