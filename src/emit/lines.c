/* Line directives, which lead debuggers and profilers from generated code to the user's.
 *
 * A compiler counts on from a directive, and one line of the user's becomes many, so the text for a compiler has one
 * before nearly every line. The text for people has one only where the user's line changes. */
#include "emit/printer.h"

#include <string.h>

/* Compilers and assemblers do not agree on escapes in a file name, so what would need one is replaced. */
static const char *quoted_path(printer *p, const char *path) {
  char *text = pnt_format(p->ctx, " \"%s\"", path);
  for (size_t i = 2, end = strlen(text) - 1; i < end; ++i) {
    unsigned char byte = (unsigned char)text[i];
    bool is_refused = byte >= 0x7F && p->target->dialect != PNT_DIALECT_C;
    if (byte < ' ' || is_refused || strchr("\"\\?", byte)) text[i] = '_';
  }
  return text;
}

void pnt_emit_locate(printer *p, pnt_loc loc) {
  loc = pnt_loc_written(loc);
  if (loc.source && loc.line > 0) p->place = loc;
}

void pnt_emit_directive(printer *p) {
  if (p->lines == PNT_LINES_NONE || !p->place.source) return;
  bool is_same_file = p->stated.source && strcmp(p->stated.source->path, p->place.source->path) == 0;
  if (!is_same_file || p->stated.line != p->place.line) {
    pnt_text_printf(&p->body, "%*s#line %u%s\n", 2 * p->depth, "", p->place.line,
                    is_same_file ? "" : quoted_path(p, p->place.source->path));
    p->stated = p->place;
  }
  if (p->lines == PNT_LINES_EXACT) ++p->stated.line;
}
