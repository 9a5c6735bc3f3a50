/* Moving over tokens that are not being parsed. */
#include "front/cuda/cuda.h"

bool pnt_token_is_in(const pnt_token *token, const char *words) {
  if (token->kind != PNT_TOKEN_NAME && token->kind != PNT_TOKEN_PUNCT) return false;
  size_t length = strlen(token->text);
  for (const char *place = strstr(words, token->text); place; place = strstr(place + 1, token->text))
    if (place[-1] == ' ' && place[length] == ' ') return true;
  return false;
}

static int depth_change(const pnt_token *token) {
  if (token->kind != PNT_TOKEN_PUNCT) return 0;
  return strchr("([{", token->text[0]) ? 1 : strchr(")]}", token->text[0]) ? -1 : 0;
}

int pnt_skip_group(const pnt_token *tokens, int last, int at) {
  for (int depth = 0; at < last;) {
    depth += depth_change(&tokens[at++]);
    if (depth <= 0) break;
  }
  return at;
}

/* Without knowing which names are templates, `n < 4` is told from `f<4>` by its spaces. */
static bool opens_angles(const pnt_token *token) {
  if (!spells(token, "<") || token[-1].kind != PNT_TOKEN_NAME) return false;
  return !(token->after_space && token[1].after_space) || spells(token - 1, "template");
}

/* `*closes_more` says that it ends with a `>>` whose second half belongs to an outer list. */
static int skip_angles(const pnt_token *tokens, int last, int at, bool *closes_more) {
  enum { MAX_STEPS = 1024 }; /* so that a run of comparisons does not take quadratic time */
  ++at;
  for (int depth = 1, steps = 0; at < last && steps < MAX_STEPS; at = pnt_skip_group(tokens, last, at), ++steps) {
    const pnt_token *token = &tokens[at];
    if (spells(token, ";") || depth_change(token) < 0) break;
    depth += opens_angles(token) ? 1 : spells(token, ">") ? -1 : spells(token, ">>") ? -2 : 0;
    *closes_more = depth < 0;
    if (depth <= 0) return at + 1;
    if (depth > MAX_NESTING) break;
  }
  return 0;
}

int pnt_skip_angles(const pnt_token *tokens, int last, int at) { return skip_angles(tokens, last, at, &(bool){0}); }

int pnt_skip_item(const pnt_token *tokens, int last, int at, bool in_angles) {
  while (at < last) {
    const pnt_token *token = &tokens[at];
    if (spells(token, ",") || spells(token, ";") || depth_change(token) < 0) break;
    if (in_angles && (spells(token, ">") || spells(token, ">>"))) break;
    bool closes_more = false;
    int end = at > 0 && opens_angles(token) ? skip_angles(tokens, last, at, &closes_more) : 0;
    if (closes_more && in_angles) return end - 1;
    at = end && !closes_more ? end : pnt_skip_group(tokens, last, at);
  }
  return at;
}
