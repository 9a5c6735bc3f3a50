/* Characters to preprocessing tokens. The text is never rewritten, so that offsets stay those of the user's file:
 * `advance` steps over each backslash and line break as it meets them. Nothing but an open comment is an error here,
 * because a skipped group or an #error may hold any text. */
#include "front/preprocess/preprocessor.h"

#include "base/text.h"

enum { NEW_SPELLING = 4 }; /* what its entry in the table costs, in tokens */

void pnt_pp_charge(pp_state *pp, size_t tokens, pnt_loc loc) {
  pp->tokens += tokens;
  if (pp->tokens > PP_MAX_TOKENS)
    pp_fatal(pp, pnt_loc_written(loc), "the source is too large: with its macros replaced it has more than %d tokens",
             PP_MAX_TOKENS);
}

const char *pnt_pp_intern(pp_state *pp, const char *text, size_t length) {
  pp_symbol *symbol = pnt_map_get_name(&pp->symbols, text, length);
  if (!symbol) {
    pp->tokens += NEW_SPELLING;
    symbol = pnt_alloc(pp->ctx, 1, sizeof *symbol + length + 1);
    memcpy(symbol->text, text, length);
    pnt_map_set_name(pp->ctx, &pp->symbols, symbol->text, length, symbol);
  }
  return symbol->text;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
static bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
static bool is_break(char c) { return c == '\n' || c == '\r'; }
static const char *after_break(const char *p) { return p + (p[0] == '\r' && p[1] == '\n' ? 2 : 1); }

/* Blanks after the backslash are forgiven, as other compilers forgive them: nobody can see them. */
static const char *skip_splices(const char *p, uint32_t *line) {
  while (*p == '\\') {
    const char *next = p + 1;
    while (is_blank(*next)) ++next;
    if (!is_break(*next)) break;
    p = after_break(next);
    ++*line;
  }
  return p;
}

static void advance(pp_lexer *lexer) {
  if (*++lexer->at == '\\') lexer->at = skip_splices(lexer->at, &lexer->line);
}

static void pass_break(pp_lexer *lexer) {
  ++lexer->line;
  lexer->at = skip_splices(after_break(lexer->at), &lexer->line);
}

/* The character `distance` places ahead. */
static char ahead(const pp_lexer *lexer, int distance) {
  const char *p = lexer->at;
  uint32_t line = 0;
  for (; distance > 0 && *p; --distance) p = skip_splices(p + 1, &line);
  return *p;
}

static pnt_loc here(const pp_lexer *lexer) {
  return (pnt_loc){.source = lexer->source, .offset = (uint32_t)(lexer->at - lexer->start), .line = lexer->line};
}

pp_lexer pnt_pp_lexer(const pnt_source *source, const char *text, size_t length) {
  pp_lexer lexer = {.source = source, .start = text, .end = text + length, .line = 1, .starts_line = true};
  bool has_mark = strncmp(text, "\xEF\xBB\xBF", 3) == 0;
  lexer.at = skip_splices(has_mark ? text + 3 : text, &lexer.line);
  return lexer;
}

static void skip_block_comment(pp_state *pp, pp_lexer *lexer) {
  pnt_loc start = here(lexer);
  advance(lexer);
  advance(lexer);
  while (*lexer->at != '*' || ahead(lexer, 1) != '/') {
    if (lexer->at == lexer->end) pp_fatal(pp, start, "unterminated comment: no '*/' closes it");
    if (is_break(*lexer->at)) pass_break(lexer);
    else advance(lexer);
  }
  advance(lexer);
  advance(lexer);
}

static bool at_line_end(const pp_lexer *lexer) { return lexer->at == lexer->end || is_break(*lexer->at); }

static void skip_space_in_line(pp_state *pp, pp_lexer *lexer) {
  for (;; lexer->after_space = true) {
    if (is_blank(*lexer->at)) advance(lexer);
    else if (*lexer->at == '/' && ahead(lexer, 1) == '*') skip_block_comment(pp, lexer);
    else if (*lexer->at == '/' && ahead(lexer, 1) == '/')
      while (!at_line_end(lexer)) advance(lexer);
    else return;
  }
}

char pnt_pp_peek(pp_state *pp, pp_lexer *lexer) {
  for (skip_space_in_line(pp, lexer); is_break(*lexer->at); skip_space_in_line(pp, lexer)) {
    pass_break(lexer);
    lexer->after_space = lexer->starts_line = true;
  }
  return *lexer->at;
}

/* One that is never closed takes the rest of its line. */
static pnt_token_kind scan_quoted(pp_lexer *lexer) {
  char quote = *lexer->at;
  for (advance(lexer); *lexer->at != quote; advance(lexer)) {
    if (*lexer->at == '\\') advance(lexer);
    if (at_line_end(lexer)) return PNT_TOKEN_OTHER;
  }
  advance(lexer);
  return quote == '"' ? PNT_TOKEN_STRING : PNT_TOKEN_CHAR;
}

/* R"tag(...)tag". One that is never closed is left to be read as a plain string. */
static bool scan_raw_string(pp_lexer *lexer) {
  const char *tag = lexer->at + 1, *end = tag;
  size_t length = strcspn(tag, "( \n");
  if (tag[length] != '(' || lexer->has_open_raw) return false;
  do end = strchr(end + 1, ')');
  while (end && (strncmp(end + 1, tag, length) != 0 || end[length + 1] != '"'));
  lexer->has_open_raw = !end;
  if (!end) return false;
  for (end += length + 1; lexer->at < end; ++lexer->at) lexer->line += *lexer->at == '\n';
  advance(lexer);
  return true;
}

static pnt_token_kind scan_name(pp_lexer *lexer) {
  char first = *lexer->at, last = first;
  int length = 0;
  for (; is_letter(*lexer->at) || is_digit(*lexer->at); advance(lexer), ++length) last = *lexer->at;
  if (*lexer->at != '"' && *lexer->at != '\'') return PNT_TOKEN_NAME;
  if (lexer->is_cpp && last == 'R' && length <= 3 && *lexer->at == '"' && scan_raw_string(lexer))
    return PNT_TOKEN_STRING;
  bool is_prefix = length == 1 ? strchr("LuU", first) != NULL : length == 2 && first == 'u' && last == '8';
  return is_prefix ? scan_quoted(lexer) : PNT_TOKEN_NAME;
}

static pnt_token_kind scan_number(pp_lexer *lexer) {
  for (char last = '0';; advance(lexer)) {
    char c = *lexer->at;
    bool is_sign = (c == '+' || c == '-') && strchr("eEpP", last);
    bool is_separator = c == '\'' && lexer->is_cpp && (is_digit(ahead(lexer, 1)) || is_letter(ahead(lexer, 1)));
    if (!is_digit(c) && !is_letter(c) && c != '.' && !is_sign && !is_separator) return PNT_TOKEN_NUMBER;
    last = c;
  }
}

/* 0 if no punctuator starts here. */
static int punctuator_length(const pp_lexer *lexer) {
  char first = *lexer->at, second = ahead(lexer, 1);
  switch (first) {
  case '<':
  case '>':
    if (second == first) return ahead(lexer, 2) == '=' ? 3 : 2;
    return second == '=' || (first == '<' && !lexer->is_cpp && (second == ':' || second == '%')) ? 2 : 1;
  case '%':
    if (second == ':') return ahead(lexer, 2) == '%' && ahead(lexer, 3) == ':' ? 4 : 2;
    return second == '=' || second == '>' ? 2 : 1;
  case '.': return second == '.' && ahead(lexer, 2) == '.' ? 3 : 1;
  case '-': return second == '-' || second == '=' || second == '>' ? 2 : 1;
  case '+':
  case '&':
  case '|': return second == first || second == '=' ? 2 : 1;
  case '*':
  case '/':
  case '^':
  case '!':
  case '=': return second == '=' ? 2 : 1;
  case '#': return second == '#' ? 2 : 1;
  case ':': return second == (lexer->is_cpp ? ':' : '>') ? 2 : 1;
  default: return first && strchr("()[]{},;?~@", first);
  }
}

static pnt_token_kind scan(pp_lexer *lexer) {
  char c = *lexer->at;
  if (is_letter(c)) return scan_name(lexer);
  if (is_digit(c) || (c == '.' && is_digit(ahead(lexer, 1)))) return scan_number(lexer);
  if (c == '"' || c == '\'') return scan_quoted(lexer);
  if (lexer->at == lexer->end) return PNT_TOKEN_END;
  int length = punctuator_length(lexer);
  for (int i = 0; i < length; ++i) advance(lexer);
  if (length) return PNT_TOKEN_PUNCT;
  advance(lexer);
  while ((unsigned char)c >= 0xC0 && ((unsigned char)*lexer->at & 0xC0) == 0x80) advance(lexer);
  return PNT_TOKEN_OTHER;
}

/* Without its line splices, and without the separators of a number. */
static const char *intern_spliced(pp_state *pp, const char *from, const char *to, bool is_number) {
  char *joined = pnt_alloc(pp->ctx, (size_t)(to - from), 1);
  size_t length = 0;
  uint32_t line = 0;
  for (; from < to; from = skip_splices(from + 1, &line))
    if (!is_number || *from != '\'') joined[length++] = *from;
  return pnt_pp_intern(pp, joined, length);
}

pnt_token pnt_pp_lex(pp_state *pp, pp_lexer *lexer) {
  pnt_pp_peek(pp, lexer);
  pnt_token token = {.after_space = lexer->after_space, .starts_line = lexer->starts_line, .loc = here(lexer)};
  const char *from = lexer->at;
  if (lexer->source) pnt_pp_charge(pp, 1, token.loc);
  lexer->is_cpp = pp->is_cuda;
  token.kind = scan(lexer);
  bool is_number = token.kind == PNT_TOKEN_NUMBER && pp->is_cuda;
  token.text = lexer->line == token.loc.line && !is_number ? pnt_pp_intern(pp, from, (size_t)(lexer->at - from))
                                                           : intern_spliced(pp, from, lexer->at, is_number);
  lexer->after_space = lexer->starts_line = false;
  return token;
}

bool pnt_pp_at_line_end(pp_state *pp, pp_lexer *lexer) {
  skip_space_in_line(pp, lexer);
  return at_line_end(lexer);
}

void pnt_pp_lex_line(pp_state *pp, pp_lexer *lexer, pnt_tokens *tokens) {
  while (!pnt_pp_at_line_end(pp, lexer)) {
    if (tokens) pnt_push(pp->ctx, tokens, pnt_pp_lex(pp, lexer));
    else scan(lexer);
  }
}

pnt_token pnt_pp_token(pp_state *pp, pnt_token_kind kind, const char *text, const pnt_token *like) {
  return (pnt_token){.kind = kind,
                     .after_space = like->after_space,
                     .starts_line = like->starts_line,
                     .text = pnt_pp_intern(pp, text, strlen(text)),
                     .loc = like->loc};
}

const char *pnt_pp_spell(pp_state *pp, pnt_tokens tokens) {
  pnt_text text = {.ctx = pp->ctx};
  for (int i = 0; i < tokens.count; ++i) {
    if (i > 0 && tokens.items[i].after_space) pnt_text_put(&text, " ");
    pnt_text_put(&text, tokens.items[i].text);
  }
  return pnt_text_string(&text);
}
