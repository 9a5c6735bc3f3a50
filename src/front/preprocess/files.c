/* Finding the files that a source names, and entering them. */
#include "front/preprocess/preprocessor.h"

static void push_file(pp_state *pp, const char *path, pp_contents *contents, pnt_loc from) {
  pnt_source *source = pnt_new(pp->ctx, pnt_source);
  *source = (pnt_source){pnt_strndup(pp->ctx, path, strlen(path)), contents->text, contents->length, from};
  pnt_pp_check_encoding(pp, source);
  pp_file *file = pnt_new(pp->ctx, pp_file);
  *file = (pp_file){.parent = pp->file,
                    .lexer = pnt_pp_lexer(source, source->text, source->length),
                    .contents = contents,
                    .path = source->path,
                    .depth = pp->file ? pp->file->depth + 1 : 0,
                    .outer_conditions = pp->conditions.count};
  pp->file = file;
  pp->bytes += contents->length;
}

void pnt_pp_open_main(pp_state *pp) {
  const pnt_front_input *input = pp->input;
  push_file(pp, input->path ? input->path : "<source>", pnt_pp_read_main(pp), (pnt_loc){0});
}

void pnt_pp_mark_once(pp_state *pp) { pp->file->contents->is_once = true; }

static const char *find_in(pp_state *pp, const char *folder, size_t length, const char *name) {
  const char *separator = length == 0 || folder[length - 1] == '/' ? "" : "/";
  const char *path = pnt_format(pp->ctx, "%.*s%s%s", (int)length, folder, separator, name);
  return pnt_pp_is_file(pp, path) ? path : NULL;
}

/* NULL if there is no such file. A standard header in angle brackets is not looked for, even if the include
 * directories lead to the system's. */
static const char *find_header(pp_state *pp, pp_header header) {
  if (header.name[0] == '/') return pnt_pp_is_file(pp, header.name) ? header.name : NULL;
  if (header.is_angled && pnt_pp_is_standard_header(header.name)) return NULL;
  const char *includer = pp->file->path, *slash = strrchr(includer, '/'), *path = NULL;
  if (!header.is_angled) path = find_in(pp, includer, slash ? (size_t)(slash + 1 - includer) : 0, header.name);
  for (const char *const *folder = pp->input->include_dirs; !path && folder && *folder; ++folder)
    path = find_in(pp, *folder, strlen(*folder), header.name);
  return path;
}

/* The file is read so that a bundle holds it, and gives the same answer. */
bool pnt_pp_has_header(pp_state *pp, pp_header header) {
  if (pnt_pp_is_standard_header(header.name)) return true;
  const char *path = find_header(pp, header);
  return path && pnt_pp_read(pp, path, header.loc);
}

static void enter(pp_state *pp, const char *path, pnt_loc from) {
  pp_contents *contents = pnt_pp_read(pp, path, from);
  if (contents->is_once) return;
  if (pp->file->depth >= PP_MAX_NESTING)
    pp_fatal(pp, from, "#include is nested more than %d deep: does %s include itself?", PP_MAX_NESTING, path);
  if (++pp->includes > PP_MAX_INCLUDES) pp_fatal(pp, from, "files are included more than %d times", PP_MAX_INCLUDES);
  if (pp->bytes + contents->length > PP_MAX_BYTES)
    pp_fatal(pp, from, "the source is too large: with its includes it has more than %d MiB", PP_MAX_BYTES >> 20);
  push_file(pp, path, contents, from);
}

void pnt_pp_include(pp_state *pp, pp_header header) {
  const char *path = find_header(pp, header);
  if (path) enter(pp, path, header.loc);
  else if (!pnt_pp_is_standard_header(header.name))
    pp_fatal(pp, header.loc, "cannot find the file '%s' %sin the include directories", header.name,
             header.is_angled ? "" : "beside this one or ");
}

void pnt_pp_open_forced(pp_state *pp, const char *name) {
  const char *path = pnt_pp_is_file(pp, name) ? name : find_header(pp, (pp_header){.name = name});
  if (path) enter(pp, path, (pnt_loc){0});
  else if (!pnt_pp_is_standard_header(name))
    pnt_ctx_fail(pp->ctx, PNT_ERROR_FILE, "cannot find the file '%s', which is to be included before the source", name);
}

static bool is_header_name(const pnt_token *token) {
  return (token->kind == PNT_TOKEN_STRING && token->text[0] == '"') || pp_is(token, "<");
}

pp_header pnt_pp_header(pp_state *pp, pnt_tokens operand, pnt_loc loc) {
  pp_header header = {.loc = operand.count ? operand.items[0].loc : loc};
  if (operand.count && !is_header_name(&operand.items[0])) operand = pnt_pp_expand(pp, operand);
  if (operand.count && is_header_name(&operand.items[0])) {
    header.is_angled = pp_is(&operand.items[0], "<");
    const char *text = pnt_pp_spell(pp, operand) + 1, *end = strchr(text, header.is_angled ? '>' : '"');
    if (end && end > text) header.name = pnt_strndup(pp->ctx, text, (size_t)(end - text));
  }
  if (!header.name) pnt_error_at(pp->ctx, header.loc, "expected a file name, as \"name\" or <name>");
  return header;
}
