/* A unit's parsers, and how its errors travel. */
#include "front/cuda/cuda.h"

enum {
  MAX_PARSERS = 50000,
  MAX_NOTES = 4,
  PARSER_NESTING = 2 /* what a parser costs of MAX_NESTING, for the frames that start it */
};

parser *pnt_cuda_begin(pnt_ctx *ctx, const pnt_cuda_file *file) {
  cuda_unit *unit = pnt_new(ctx, cuda_unit);
  unit->file = file;
  entity *nothing = pnt_new(ctx, entity);
  nothing->tokens = pnt_new(ctx, pnt_token);
  return pnt_cuda_parser(&(parser){.ctx = ctx, .cuda = unit}, nothing, file->global, 0);
}

parser *pnt_cuda_parser(parser *outer, const entity *e, space *scope, int position) {
  parser *p = pnt_new(outer->ctx, parser);
  *p = (parser){.ctx = outer->ctx,
                .tokens = e->tokens,
                .position = position,
                .last = e->last,
                .nesting = outer->nesting + PARSER_NESTING,
                .types = &outer->cuda->types,
                .extents = EXTENT_CONSTANT,
                .cuda = outer->cuda,
                .entity = e,
                .space = scope};
  if (++p->cuda->parsers > MAX_PARSERS)
    pnt_cuda_fail(p, peek(p)->loc, "the kernel needs more than %d declarations; does a template recurse without end?",
                  MAX_PARSERS);
  pnt_parse_descend(p);
  return p;
}

void pnt_cuda_fail(parser *p, pnt_loc loc, const char *format, ...) {
  pnt_stop_on_errors(p->ctx);
  va_list args;
  va_start(args, format);
  const char *message = pnt_vformat(p->ctx, format, args);
  va_end(args);
  pnt_error_at(p->ctx, loc, "%s", message);
  pnt_ctx_escape(p->ctx, PNT_ERROR_SOURCE);
}

void pnt_cuda_refuse(parser *p, pnt_loc loc, const char *features) {
  if (p->cuda->file->is_native) pnt_cuda_fail(p, loc, "%s are not supported in a kernel's parameters", features);
  pnt_cuda_fail(p, loc, "%s are not supported; the native build (--native) hands the source to the GPU's own compiler",
                features);
}

typedef struct attempt {
  parser *parser;
  attempt_fn *work;
  void *data;
} attempt;

static void run_attempt(pnt_ctx *ctx, void *data) {
  (void)ctx;
  const attempt *a = data;
  a->work(a->parser, a->data);
}

const char *pnt_cuda_attempt(parser *p, attempt_fn *work, void *data) {
  pnt_ctx *ctx = p->ctx;
  pnt_stop_on_errors(ctx);
  pnt_status status = pnt_ctx_run(ctx, run_attempt, &(attempt){p, work, data});
  if (status != PNT_OK && status != PNT_ERROR_SOURCE) pnt_ctx_escape(ctx, status);
  const char *error = ctx->errors;
  ctx->errors = NULL;
  ctx->error_count = 0;
  ctx->status = PNT_OK;
  return error;
}

void pnt_cuda_raise(parser *p, const char *error, pnt_loc loc, const char *note) {
  p->ctx->errors = error;
  p->ctx->error_count = 1;
  int notes = 0;
  for (const char *at = error; (at = strstr(at + 1, ": note: "));) ++notes;
  if (note && notes < MAX_NOTES && !p->entity->is_library) pnt_note_at(p->ctx, loc, "%s", note);
  pnt_ctx_escape(p->ctx, PNT_ERROR_SOURCE);
}
