/* Macro replacement.
 *
 * A replacement is pushed as a run of tokens to be read before the rest of the input, and its macro is inactive until
 * that run is used up. A name that is read while its macro is inactive is marked, and never replaced afterwards. An
 * argument is expanded by itself, as a closed run, when the body first needs it. While a body is built, a token of kind
 * PNT_TOKEN_END stands for an empty argument, so that `##` has something on each side. */
#include "front/preprocess/preprocessor.h"

#include "base/text.h"
#include "ir/spell.h"

/* Finding where a token was written takes a step for each macro on the way. */
enum { MAX_CHAIN = 1000 };

typedef struct chain_link {
  pnt_expansion expansion;
  int depth;
} chain_link;

pnt_tokens pnt_pp_borrow(pp_state *pp) {
  return pp->spare.count ? pp->spare.items[--pp->spare.count] : (pnt_tokens){0};
}

void pnt_pp_give_back(pp_state *pp, pnt_tokens tokens) {
  tokens.count = 0;
  if (tokens.capacity) pnt_push(pp->ctx, &pp->spare, tokens);
}

void pnt_pp_insert(pp_state *pp, pnt_tokens tokens) { pnt_push(pp->ctx, &pp->runs, (pp_run){.tokens = tokens}); }

/* ---- Reading ---- */

/* The run that the next token comes from, or NULL for the file. */
static pp_run *current_run(pp_state *pp) {
  for (; pp->runs.count > 0; --pp->runs.count) {
    pp_run *run = &pp->runs.items[pp->runs.count - 1];
    if (run->next < run->tokens.count || run->is_closed) return run;
    if (run->macro) run->macro->is_active = false;
    pnt_pp_give_back(pp, run->tokens);
  }
  return NULL;
}

static pnt_token take(pp_state *pp) {
  for (;;) {
    pp_run *run = current_run(pp);
    if (run) return run->next < run->tokens.count ? run->tokens.items[run->next++] : (pnt_token){.text = ""};
    pnt_token token = pnt_pp_lex(pp, &pp->file->lexer);
    if (!token.starts_line || !pp_is_hash(&token)) return token;
    pnt_pp_directive(pp);
  }
}

pnt_token pnt_pp_next_raw(pp_state *pp) {
  pnt_token token = take(pp);
  token.after_space |= pp->owes_space;
  token.starts_line |= pp->owes_line;
  pp->owes_space = pp->owes_line = false;
  const pp_macro *macro = token.kind == PNT_TOKEN_NAME ? pp_symbol_of(token.text)->macro : NULL;
  if (macro && macro->is_active) token.is_final = true;
  return token;
}

static bool parenthesis_follows(pp_state *pp) {
  const pp_run *run = current_run(pp);
  if (!run) return pnt_pp_peek(pp, &pp->file->lexer) == '(';
  return run->next < run->tokens.count && pp_is(&run->tokens.items[run->next], "(");
}

/* ---- Arguments ---- */

typedef struct argument {
  int first, end; /* among the call's tokens */
  pnt_tokens expanded;
  bool is_expanded;
} argument;

typedef struct macro_call {
  pp_macro *macro;
  const pnt_token *name;
  const pnt_expansion *expansion;
  pnt_tokens tokens;
  argument *args;
  bool omits_rest; /* nothing was written for `...`, not even an empty argument */
} macro_call;

static bool check_argument_count(pp_state *pp, macro_call *call, int given) {
  const pp_macro *macro = call->macro;
  int needed = macro->params.count - macro->is_variadic;
  if (given == 1 && needed == 0 && call->tokens.count == 0) given = 0;
  call->omits_rest = given == needed;
  if (given == needed || given == macro->params.count) return true;
  pnt_error_at(pp->ctx, call->name->loc, "the macro '%s' takes %s%d argument%s, but is given %d", call->name->text,
               macro->is_variadic ? "at least " : "", needed, needed == 1 ? "" : "s", given);
  if (!macro->is_standard) pnt_note_at(pp->ctx, macro->name.loc, "'%s' is defined here", call->name->text);
  return false;
}

static bool read_arguments(pp_state *pp, macro_call *call) {
  int params = call->macro->params.count, given = 0, first = 0;
  pnt_pp_next_raw(pp);
  for (int depth = 1; depth > 0;) {
    pnt_token token = pnt_pp_next_raw(pp);
    if (token.kind == PNT_TOKEN_END)
      pp_fatal(pp, call->name->loc, "unterminated call of the macro '%s': no ')' closes it", call->name->text);
    pnt_pp_charge(pp, 1, call->name->loc);
    depth += pp_is(&token, "(") - pp_is(&token, ")");
    bool in_rest = call->macro->is_variadic && given == params - 1;
    if (depth == 0 || (depth == 1 && !in_rest && pp_is(&token, ","))) {
      if (given < params) call->args[given] = (argument){.first = first, .end = call->tokens.count};
      first = call->tokens.count;
      ++given;
    } else {
      token.starts_line = false;
      pnt_push(pp->ctx, &call->tokens, token);
    }
  }
  return check_argument_count(pp, call, given);
}

static pnt_tokens raw_argument(const macro_call *call, int param) {
  pnt_tokens head = {call->tokens.items, call->args[param].end, 0};
  return pp_tokens_from(head, call->args[param].first);
}

static pnt_tokens expanded_argument(pp_state *pp, macro_call *call, int param) {
  argument *arg = &call->args[param];
  if (!arg->is_expanded) arg->expanded = pnt_pp_expand(pp, raw_argument(call, param));
  arg->is_expanded = true;
  return arg->expanded;
}

/* ---- # and ## ---- */

static void put_escaped(pnt_text *out, const char *text) {
  for (; *text; ++text) {
    if (*text == '"' || *text == '\\') pnt_text_put(out, "\\");
    pnt_text_append(out, text, 1);
  }
}

static pnt_token stringify(pp_state *pp, pnt_tokens tokens, const pnt_token *hash) {
  pnt_text text = {.ctx = pp->ctx};
  pnt_text_put(&text, "\"");
  bool space = false;
  for (int i = 0; i < tokens.count; ++i) {
    const pnt_token *token = &tokens.items[i];
    space |= token->after_space;
    if (token->kind == PNT_TOKEN_END) continue;
    if (space && text.length > 1) pnt_text_put(&text, " ");
    space = false;
    pnt_pp_charge(pp, strlen(token->text), hash->loc);
    if (strpbrk(token->text, "\"'")) put_escaped(&text, token->text);
    else pnt_text_put(&text, token->text);
  }
  size_t backslashes = 0;
  while (text.chars[text.length - 1 - backslashes] == '\\') ++backslashes;
  if (backslashes % 2) pnt_error_at(pp->ctx, hash->loc, "'#' cannot make a string of text that ends in a backslash");
  pnt_text_put(&text, backslashes % 2 ? "\\\"" : "\"");
  return pnt_pp_token(pp, PNT_TOKEN_STRING, text.chars, hash);
}

static pnt_token paste(pp_state *pp, pnt_token left, pnt_token right) {
  if (right.kind == PNT_TOKEN_END) return left;
  right.after_space = left.after_space;
  if (left.kind == PNT_TOKEN_END) return right;

  const char *text = pnt_format(pp->ctx, "%s%s", left.text, right.text);
  size_t length = strlen(text);
  pnt_pp_charge(pp, length, left.loc);
  if (strncmp(text, "/*", 2) != 0 && strncmp(text, "//", 2) != 0) {
    pp_lexer lexer = pnt_pp_lexer(NULL, text, length);
    pnt_token joined = pnt_pp_lex(pp, &lexer);
    if (lexer.at == lexer.end) return pnt_pp_token(pp, joined.kind, text, &left);
  }
  pnt_error_at(pp->ctx, left.loc, "pasting '%s' and '%s' does not give one token", left.text, right.text);
  return left;
}

/* Pastes the token at `right` onto the one before it. */
static void paste_at(pp_state *pp, pnt_tokens *out, int right) {
  out->items[right - 1] = paste(pp, out->items[right - 1], out->items[right]);
  memmove(&out->items[right], &out->items[right + 1], (size_t)(--out->count - right) * sizeof *out->items);
}

/* ---- Substitution ---- */

static void substitute(pp_state *pp, macro_call *call, int first, int end, pnt_tokens *out);

static pnt_token body_token(const macro_call *call, int index) {
  pnt_token token = call->macro->body.items[index];
  if (call->macro->is_standard) token.loc = call->name->loc;
  else token.loc.expansion = call->expansion;
  return token;
}

/* Appends what the parameter, __VA_OPT__ or plain token at `index` stands for. Gives the index after it. */
static int put_operand(pp_state *pp, macro_call *call, int index, bool is_raw, pnt_tokens *out) {
  const pp_macro *macro = call->macro;
  int param = macro->param_of[index];
  if (param >= 0) {
    pnt_tokens tokens = is_raw ? raw_argument(call, param) : expanded_argument(pp, call, param);
    pnt_pp_charge(pp, (size_t)tokens.count, call->name->loc);
    for (int i = 0; i < tokens.count; ++i) pnt_push(pp->ctx, out, tokens.items[i]);
  } else if (macro->is_variadic && pp_is(&macro->body.items[index], "__VA_OPT__")) {
    int close = pnt_pp_closing(macro->body, index + 1);
    if (expanded_argument(pp, call, macro->params.count - 1).count) substitute(pp, call, index + 2, close, out);
    return close + 1;
  } else {
    pnt_push(pp->ctx, out, body_token(call, index));
  }
  return index + 1;
}

static int put_string(pp_state *pp, macro_call *call, int index, pnt_tokens *out) {
  pnt_token hash = body_token(call, index);
  pnt_tokens operand = pnt_pp_borrow(pp);
  int next = put_operand(pp, call, index + 1, true, &operand);
  pnt_push(pp->ctx, out, stringify(pp, operand, &hash));
  pnt_pp_give_back(pp, operand);
  return next;
}

/* In `, ## __VA_ARGS__` nothing is pasted: the comma goes if there are no arguments. */
static bool is_comma_idiom(const pp_macro *macro, int index) {
  return macro->is_variadic && macro->param_of[index] == macro->params.count - 1 &&
         pp_is(&macro->body.items[index - 2], ",");
}

static void substitute(pp_state *pp, macro_call *call, int first, int end, pnt_tokens *out) {
  const pp_macro *macro = call->macro;
  const pnt_token *body = macro->body.items;
  for (int i = first, next = 0; i < end; i = next) {
    bool is_pasted = pp_is_paste(&body[i]);
    while (pp_is_paste(&body[i])) ++i;
    int start = out->count;
    if (macro->kind == PP_FUNCTION && pp_is_hash(&body[i])) next = put_string(pp, call, i, out);
    else next = put_operand(pp, call, i, is_pasted || (i + 1 < end && pp_is_paste(&body[i + 1])), out);
    if (out->count == start) pnt_push(pp->ctx, out, (pnt_token){.text = ""});

    if (is_pasted && is_comma_idiom(macro, i)) {
      if (call->omits_rest) out->items[start - 1] = (pnt_token){.text = ""};
      continue;
    }
    out->items[start].after_space = body[i].after_space;
    if (is_pasted) paste_at(pp, out, start);
  }
}

static void drop_placeholders(pnt_tokens *tokens) {
  int kept = 0;
  bool space = false;
  for (int i = 0; i < tokens->count; ++i) {
    pnt_token token = tokens->items[i];
    token.after_space |= space;
    space = token.kind == PNT_TOKEN_END && token.after_space;
    if (token.kind != PNT_TOKEN_END) tokens->items[kept++] = token;
  }
  tokens->count = kept;
}

static void push_replacement(pp_state *pp, macro_call *call) {
  const chain_link *outer = (const chain_link *)call->name->loc.expansion;
  chain_link *link = pnt_new(pp->ctx, chain_link);
  *link = (chain_link){{call->name->text, call->name->loc}, outer ? outer->depth + 1 : 1};
  if (link->depth > MAX_CHAIN)
    pp_fatal(pp, pnt_loc_written(call->name->loc), "macros lead to other macros more than %d deep", MAX_CHAIN);
  call->expansion = &link->expansion;
  pnt_pp_charge(pp, (size_t)call->macro->body.count, call->name->loc);

  pnt_tokens replacement = pnt_pp_borrow(pp);
  substitute(pp, call, 0, call->macro->body.count, &replacement);
  drop_placeholders(&replacement);
  pnt_push(pp->ctx, &pp->runs, (pp_run){.tokens = replacement, .macro = call->macro});
  call->macro->is_active = true;
  pp->owes_space = call->name->after_space;
  pp->owes_line = call->name->starts_line;
}

static void replace(pp_state *pp, pp_macro *macro, const pnt_token *name) {
  argument few[6] = {{0}};
  int params = macro->params.count;
  macro_call call = {.macro = macro, .name = name, .tokens = pnt_pp_borrow(pp)};
  call.args = params <= PNT_COUNT(few) ? few : pnt_new_array(pp->ctx, argument, params);
  if (macro->kind == PP_OBJECT || read_arguments(pp, &call)) push_replacement(pp, &call);
  for (int i = 0; i < params; ++i) pnt_pp_give_back(pp, call.args[i].expanded);
  pnt_pp_give_back(pp, call.tokens);
}

static pnt_token computed_token(pp_state *pp, pp_macro_kind kind, const pnt_token *name) {
  pnt_loc loc = pnt_loc_written(name->loc);
  if (kind != PP_FILE) {
    unsigned number = kind == PP_LINE ? loc.line : (unsigned)pp->counter++;
    return pnt_pp_token(pp, PNT_TOKEN_NUMBER, pnt_format(pp->ctx, "%u", number), name);
  }
  return pnt_pp_token(pp, PNT_TOKEN_STRING, pnt_spell_string(pp->ctx, loc.source->path), name);
}

pnt_token pnt_pp_next(pp_state *pp) {
  for (;;) {
    pnt_token token = pnt_pp_next_raw(pp);
    if (token.kind != PNT_TOKEN_NAME || token.is_final) return token;
    if (pp->in_condition && pnt_pp_query(pp, &token)) return token;
    pp_macro *macro = pnt_pp_macro(pp, token.text);
    if (!macro || macro->kind == PP_OPERATOR || (macro->kind == PP_FUNCTION && !parenthesis_follows(pp))) return token;
    if (macro->kind != PP_OBJECT && macro->kind != PP_FUNCTION) return computed_token(pp, macro->kind, &token);
    replace(pp, macro, &token);
  }
}

pnt_tokens pnt_pp_expand(pp_state *pp, pnt_tokens tokens) {
  pnt_tokens out = pnt_pp_borrow(pp);
  if (tokens.count == 0) return out;
  if (++pp->nesting > PP_MAX_NESTING)
    pp_fatal(pp, tokens.items[0].loc, "macro calls are nested more than %d deep", PP_MAX_NESTING);
  pnt_push(pp->ctx, &pp->runs, (pp_run){.tokens = tokens, .is_closed = true});
  for (pnt_token token = pnt_pp_next(pp); token.kind != PNT_TOKEN_END; token = pnt_pp_next(pp))
    pnt_push(pp->ctx, &out, token);
  --pp->runs.count;
  --pp->nesting;
  return out;
}
