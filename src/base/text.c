#include "base/text.h"

#include <string.h>

/* Makes room for `length` more characters and the terminator. */
static char *reserve(pnt_text *text, size_t length) {
  if (!text->chars || text->length + length >= text->capacity) {
    text->capacity = 2 * (text->length + length) + 64;
    char *grown = pnt_alloc(text->ctx, text->capacity, 1);
    if (text->chars) memcpy(grown, text->chars, text->length);
    text->chars = grown;
  }
  return text->chars + text->length;
}

void pnt_text_append(pnt_text *text, const char *chars, size_t length) {
  char *end = reserve(text, length);
  if (length) memcpy(end, chars, length);
  end[length] = '\0';
  text->length += length;
}

void pnt_text_put(pnt_text *text, const char *string) { pnt_text_append(text, string, strlen(string)); }

void pnt_text_printf(pnt_text *text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  pnt_text_put(text, pnt_vformat(text->ctx, format, args));
  va_end(args);
}
