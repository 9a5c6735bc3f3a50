#include "base/path.h"

#include <string.h>

static bool step_is(const char *step, size_t length, const char *word) {
  return length == strlen(word) && memcmp(step, word, length) == 0;
}

const char *pnt_path_normal(pnt_ctx *ctx, const char *path) {
  char *normal = pnt_alloc(ctx, strlen(path) + 2, 1), *end = normal;
  if (*path == '/') *end++ = '/';
  const char *floor = end; /* ".." cannot undo what lies before it */
  for (size_t length = 0; *(path += strspn(path, "/")); path += length) {
    length = strcspn(path, "/");
    if (step_is(path, length, "..") && end > floor) {
      for (--end; end > floor && end[-1] != '/';) --end;
    } else if (!step_is(path, length, ".")) {
      end = mempcpy(end, path, length);
      *end++ = '/';
      if (step_is(path, length, "..")) floor = end;
    }
  }
  end[end > normal ? -1 : 0] = '\0';
  return normal;
}
