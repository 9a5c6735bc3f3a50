/* Blanks the attributes of a kernel file. It works on tokens and knows nothing of types or of the preprocessor, so it
 * cannot share a mistake with the library. Four things leave a trace, as macros of sequential_prelude.h:
 *
 *   @exclusive T v;            later uses of v in the block become SEQ_MINE(v), and @inner loops count their threads
 *   extern @shared T raw[];    becomes an array of the arena's size
 *   @scratch(...)              sets the arenas before its loop
 *   team_alloc, thread_alloc   the block around them releases what they took */
#include "sequential.h"

#include "support.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct token {
  const char *text;
  int length, space; /* `space` bytes of blanks and comments come before it */
  char *before, *after;
  bool blank;
} token;

/* The list opens and closes with an empty token, at which every scan stops. */
static bool at_end(const token *t) { return t->length == 0; }
static bool is(const token *t, const char *text) {
  return (size_t)t->length == strlen(text) && !strncmp(t->text, text, strlen(text));
}
static bool is_one_of(const token *t, const char *characters) { return t->length == 1 && strchr(characters, *t->text); }
static bool is_name(const token *t) { return !at_end(t) && (isalpha((unsigned char)*t->text) || *t->text == '_'); }

static const char *skip_space(const char *at) {
  for (;;) {
    if (isspace((unsigned char)*at) || *at == '\\') ++at;
    else if (!strncmp(at, "//", 2)) at += strcspn(at, "\n");
    else if (!strncmp(at, "/*", 2) && strstr(at + 2, "*/")) at = strstr(at + 2, "*/") + 2;
    else return at;
  }
}

static const char *skip_token(const char *at) {
  const char *start = at;
  if (*at == '"' || *at == '\'') {
    for (++at; *at && *at != *start; ++at) at += at[0] == '\\' && at[1];
    return at + (*at != 0);
  }
  while (isalnum((unsigned char)*at) || *at == '_') ++at;
  if (at > start || !*at) return at;
  return at + (strncmp(at, "->", 2) ? 1 : 2);
}

static token *tokenize(const char *source) {
  token *list = allocate((strlen(source) + 4) * sizeof *list), *t = list;
  do {
    const char *start = skip_space(source), *end = skip_token(start);
    *++t = (token){.text = start, .length = (int)(end - start), .space = (int)(start - source)};
    source = end;
  } while (!at_end(t));
  return list;
}

/* The first token from `t` on, in the direction of `step` and outside brackets, that is one of `characters` or is a
 * bracket around `t`. */
static token *scan(token *t, int step, const char *characters) {
  for (int depth = 0; !at_end(t); t += step) {
    if (depth == 0 && is_one_of(t, characters)) break;
    depth += step * (is_one_of(t, "([{") - is_one_of(t, ")]}"));
    if (depth < 0) break;
  }
  return t;
}

static token *closing(token *open) { return scan(open + 1, 1, ""); }
static token *enclosing(token *t) { return scan(t - 1, -1, ""); }

static token *enclosing_block(token *t) {
  do t = enclosing(t);
  while (!at_end(t) && !is(t, "{"));
  return t;
}

static char *spell(const token *first, const token *end) {
  char *text = format("%s", "");
  for (; first < end; ++first)
    if (!first->blank) append(&text, "%s%.*s", first->space ? " " : "", first->length, first->text);
  return text;
}

static token *attribute_end(token *at) {
  return is(at + 2, "(") && !is(at + 1, "atomic") ? closing(at + 2) + 1 : at + 2;
}

static bool in_fourth_clause(token *at) {
  token *open = enclosing(at);
  return is(open, "(") && is(open - 1, "for");
}

static token *loop_of(token *at) {
  if (in_fourth_clause(at)) return enclosing(at) - 1;
  while (!at_end(at) && !is(at, "for")) ++at;
  return at;
}

static token *semicolon_of(token *loop, int number) {
  token *t = loop + 1;
  while (number--) t = scan(t + 1, 1, ";");
  return t;
}

static void wrap_loop(token *at, const char *macro, const char *fallback) {
  char *list = is(at + 2, "(") ? spell(at + 3, closing(at + 2)) : NULL;
  append(&loop_of(at)->before, "%s(%s) ", macro, list ? list : fallback);
  free(list);
}

/* The name that the declarator in [first, end) declares: the last one outside extents and initialisers. */
static token *declared_name(token *first, const token *end) {
  token *name = first;
  for (token *t = first; t < end && !is(t, "="); ++t) {
    if (is(t, "[")) t = closing(t);
    else if (is(t, "@")) t = attribute_end(t) - 1;
    else if (is(t, "__attribute__")) t = closing(t + 1);
    else if (is_name(t)) name = t;
  }
  return name;
}

static void give_each_thread_a_copy(token *at) {
  token *end = scan(at, 1, ";"), *block_end = scan(end, 1, "");
  for (token *first = scan(at, -1, ";}") + 1; first < end;) {
    token *comma = scan(first, 1, ",;"), *name = declared_name(first, comma);
    char *spelling = format("%.*s", name->length, name->text);
    append(&end->after, " SEQ_EXCLUSIVE(%s);", spelling);
    for (token *use = end; use < block_end; ++use) {
      if (!is(use, spelling) || is(use - 1, ".") || is(use - 1, "->")) continue;
      append(&use->before, "SEQ_MINE(");
      append(&use->after, ")");
    }
    free(spelling);
    first = comma + 1;
  }
}

static void size_extern_array(token *at) {
  token *open = scan(at, 1, "[");
  char *type = spell(attribute_end(at), open - 1);
  at[-1].blank = true;
  append(&at[-1].after, "_Alignas(16)");
  append(&open->after, "seq_arenas[0][0].capacity / sizeof(%s)", type);
  free(type);
}

static void translate_attribute(token *at, bool count_threads) {
  if (is(at + 1, "exclusive")) give_each_thread_a_copy(at);
  if (is(at + 1, "shared") && is(at - 1, "extern")) size_extern_array(at);
  if (is(at + 1, "scratch")) wrap_loop(at, "SEQ_SCRATCH", "");
  if (is(at + 1, "inner") && count_threads) {
    wrap_loop(at, "SEQ_THREADS", "-1");
    append(&semicolon_of(loop_of(at), 2)->after, " seq_next_thread(),");
  }
  if (in_fourth_clause(at) && is(at - 1, ";")) at[-1].blank = true;
  for (token *t = at, *end = attribute_end(at); t < end; ++t) t->blank = true;
}

/* Each parameter is declared again as a local that takes its value from `args`. */
static void append_caller(char **text, token *at) {
  token *open = scan(at, 1, "("), *close = closing(open);
  char *names = format("%s", "");
  append(text, "void seq_call_%.*s(void **seq_args) {\n", open[-1].length, open[-1].text);
  int index = 0;
  for (token *first = open + 1; first < close && !(is(first, "void") && first + 1 == close); ++index) {
    token *comma = scan(first, 1, ","), *name = declared_name(first, comma);
    char *declaration = is(name + 1, "[") ? format("void *%.*s", name->length, name->text) : spell(first, comma);
    append(text, "  %s = *(__typeof__(%.*s) *)seq_args[%d];\n", declaration, name->length, name->text, index);
    append(&names, "%s%.*s", index ? ", " : "", name->length, name->text);
    free(declaration);
    first = comma + 1;
  }
  append(text, "  %.*s(%s);\n}\n", open[-1].length, open[-1].text, names);
  free(names);
}

char *sequential_translate(const char *source) {
  token *list = tokenize(source);
  bool count_threads = strstr(source, "exclusive") != NULL;
  for (token *t = list + 1; !at_end(t); ++t) {
    if (is(t, "@") && !t->blank) translate_attribute(t, count_threads);
    if (is(t, "@") && is(t + 1, "kernel")) append(&t->after, "static");
    if (!is(t, "team_alloc") && !is(t, "thread_alloc")) continue;
    token *block = enclosing_block(t);
    if (!at_end(block) && !block->after) append(&block->after, " SEQ_RELEASE_AT_END;");
  }
  char *text = NULL;
  for (token *t = list + 1; !at_end(t); ++t) {
    append(&text, "%.*s%s%.*s%s", t->space, t->text - t->space, t->before ? t->before : "", t->blank ? 0 : t->length,
           t->text, t->after ? t->after : "");
    free(t->before);
    free(t->after);
  }
  append(&text, "\n");
  for (token *t = list + 1; !at_end(t); ++t)
    if (is(t, "@") && is(t + 1, "kernel")) append_caller(&text, t);
  free(list);
  return text;
}
