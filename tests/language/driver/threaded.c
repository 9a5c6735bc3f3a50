/* Two things have no meaning as macros: the vendors' headers, which are left out, and `extern __shared__` arrays, which
 * are all given one symbol. */
#include "threaded.h"

#include <string.h>

bool is_cuda_file(const char *path) {
  const char *ending = strrchr(path, '.');
  return ending && !strcmp(ending, ".cu");
}

static bool includes_vendors(const char *line) {
  static const char *const starts[] = {"#include <cuda", "#include <hip/", "#include <cooperative_groups"};
  for (size_t i = 0; i < COUNT_OF(starts); ++i)
    if (!strncmp(line, starts[i], strlen(starts[i]))) return true;
  return false;
}

static void append_line(char **text, const char *line, int length) {
  static const char dynamic[] = "extern __shared__";
  const char *at = memmem(line, (size_t)length, dynamic, strlen(dynamic));
  if (at && !memmem(line, (size_t)(at - line), "//", 2)) {
    const char *type = at + strlen(dynamic), *end = strchr(type, ';');
    append(text, "%.*sextern%.*s __asm__(\"seq_dynamic\")", (int)(at - line), line, (int)(end - type), type);
    length -= (int)(end - line);
    line = end;
  }
  append(text, "%.*s\n", includes_vendors(line) ? 0 : length, line);
}

char *threaded_translate(const test_file *file) {
  char *text = format("%s", "");
  for (const char *line = file->source; *line;) {
    size_t length = strcspn(line, "\n");
    append_line(&text, line, (int)length);
    line += length + (line[length] == '\n');
  }
  append(&text, "extern \"C\" bool seq_launch(const char *name, void **args, const uint32_t *grid, const uint32_t "
                "*block) {\n");
  for (size_t i = 0; i < file->case_count; ++i) {
    const char *name = case_value(&file->cases[i], "--kernel");
    if (name) append(&text, "  SEQ_KERNEL(\"%s\", %s);\n", name, name);
  }
  append(&text, "  return false;\n}\n");
  return text;
}
