/* The instances of a template that the host code names, in launches or explicit instantiations.
 *
 * The host function around a mention is outlined up to there, so that its constants and the types of its variables are
 * known. If it is a template itself, its own instances are found in the same way. Whatever cannot be worked out is
 * passed over. */
#include "front/cuda/cuda.h"

enum { MAX_DEPTH = 4, MAX_INSTANCES = 512, MAX_TRIES = 4096, LAUNCH_MACRO_ARGUMENTS = 4 };

static void enter_local(parser *p, space *scope, entity *e) {
  e->is_host_local = true;
  if (e->kind != ENTITY_FUNCTION) pnt_space_enter(p->ctx, scope, e);
}

static space *locals_at(parser *p, const entity *host, space *outer, int place) {
  const pnt_token *tokens = host->tokens;
  space *scope = pnt_space_new(p->ctx, outer);
  int at = host->params;
  do {
    int end = pnt_skip_item(tokens, host->last, at + 1, false);
    if (end > at + 1) enter_local(p, scope, pnt_outline_declaration(p->ctx, host, scope, at + 1, end));
    at = end;
  } while (spells(&tokens[at], ","));

  for (at = host->body; at < place; ++at) {
    const pnt_token *token = &tokens[at];
    if (spells(token, "{")) scope = pnt_space_new(p->ctx, scope);
    if (spells(token, "}") && scope->parent != outer) scope = scope->parent;
    if (token->kind != PNT_TOKEN_NAME || !pnt_token_is_in(token - 1, " ; { } ") ||
        pnt_token_is_in(token, " if else for while do switch case default return delete goto throw try catch "))
      continue;
    entity *e = pnt_outline_declaration(p->ctx, host, scope, at, place);
    if (e->kind == ENTITY_FUNCTION || !spells(&tokens[e->end - 1], ";")) continue;
    enter_local(p, scope, e);
    at = e->end - 1;
  }
  return scope;
}

typedef struct mention {
  const entity *target, *host;
  int place;
  space *outer;
  space *result;
} mention;

typedef PNT_LIST(const ir_type *) types;

static void parse_argument_type(parser *p, void *type) {
  ir_block unused = {0};
  p->out = &unused;
  const ir_type *found = pnt_parse_assignment(p).expr->type;
  if (at(p, ",") || at(p, ")")) *(const ir_type **)type = found;
}

/* Moves from after the name to the `(` or `,` before the first argument of the call or launch; false if there is none.
 */
static bool find_arguments(parser *p, const pnt_token *name) {
  if (at(p, "<<")) {
    while (!at_end(p) && !at(p, ";") && !(at(p, ">>") && spells(peek_at(p, 1), ">")))
      p->position = pnt_skip_group(p->tokens, p->last, p->position);
    return consume(p, ">>") && consume(p, ">") && at(p, "(");
  }
  while (name > p->tokens && pnt_token_is_in(name - 1, " ( HIP_KERNEL_NAME ")) --name;
  if (name == p->tokens || !spells(name - 1, "hipLaunchKernelGGL")) return at(p, "(");
  while (consume(p, ")")) continue;
  for (int i = 0; i < LAUNCH_MACRO_ARGUMENTS && at(p, ","); ++i)
    p->position = pnt_skip_item(p->tokens, p->last, p->position + 1, false);
  return at(p, ",");
}

static types argument_types(parser *p, const mention *m) {
  types list = {0};
  const entity *host = m->host;
  if (m->place < host->params) {
    const signature *sig = pnt_cuda_head(p, host, host->home)->signature;
    for (int i = 0; i < sig->parameters.count; ++i) pnt_push(p->ctx, &list, sig->parameters.items[i].type);
    return list;
  }
  for (bool more = find_arguments(p, &host->tokens[m->place]); more; more = at(p, ",")) {
    const ir_type *type = NULL;
    pnt_cuda_attempt(pnt_cuda_parser(p, host, p->space, p->position + 1), parse_argument_type, (void *)&type);
    pnt_push(p->ctx, &list, type);
    p->position = pnt_skip_item(p->tokens, p->last, p->position + 1, false);
  }
  return list;
}

static void bind_written(parser *p, void *data) {
  mention *m = data;
  template_args args = at(p, "<") ? pnt_template_parse_args(p) : (template_args){0};
  if (args.count < pnt_template_placeholders(p, m->target)->args.count) {
    types list = argument_types(p, m);
    if (!pnt_deduce_call(p, m->target, list.items, list.count, &args)) return;
  }
  m->result = pnt_template_bind(p, m->target, args, m->host->tokens[m->place].loc);
}

static void add_instance(parser *p, mention m, spaces *found) {
  space *scope = m.place < m.host->params ? m.outer : locals_at(p, m.host, m.outer, m.place);
  p->cuda->parsers = 0;
  if (pnt_cuda_attempt(pnt_cuda_parser(p, m.host, scope, m.place + 1), bind_written, &m) || !m.result) return;
  for (int i = 0; i < found->count; ++i)
    if (pnt_template_same_args(found->items[i]->args, m.result->args)) return;
  if (found->count < MAX_INSTANCES) pnt_push(p->ctx, found, m.result);
}

static spaces find_instances(parser *p, const entity *target, int depth, int *tries) {
  spaces found = {0};
  const entities *all = &p->cuda->file->all;
  for (int i = 0; i < all->count && depth < MAX_DEPTH; ++i) {
    const entity *host = all->items[i];
    bool is_instance = host->is_instantiation || is_full_specialization(host);
    if (!host->params || host == target || (!host->body && !is_instance)) continue;
    spaces outers = {0};
    bool has_outers = false;
    for (int place = is_instance ? host->name_at : host->body; place < host->end; ++place) {
      if (host->tokens[place].text != target->name->text) continue;
      if (!has_outers && is_template(host)) outers = find_instances(p, host, depth + 1, tries);
      else if (!has_outers) pnt_push(p->ctx, &outers, host->home);
      has_outers = true;
      for (int k = 0; k < outers.count && ++*tries <= MAX_TRIES; ++k)
        add_instance(p, (mention){target, host, place, outers.items[k], NULL}, &found);
    }
  }
  return found;
}

spaces pnt_cuda_find_instances(parser *p, const entity *target) {
  int tries = 0;
  return find_instances(p, target, 0, &tries);
}
