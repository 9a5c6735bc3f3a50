/* Running a list of passes. */
#include "passes/lowering.h"

#include "base/text.h"
#include "ir/walk.h"
#include "passes/simplify.h"

#include <string.h>

bool pnt_pass_is_listed(const char *list, const char *name) {
  for (const char *item = list; item && *item;) {
    size_t length = strcspn(item, ",");
    if (length == strlen(name) && memcmp(item, name, length) == 0) return true;
    if (length == strlen("all") && memcmp(item, "all", length) == 0) return true;
    item += length + (item[length] == ',');
  }
  return false;
}

static const char *pass_names(pnt_ctx *ctx, bool only_optional) {
  static const pnt_pipeline *const pipelines[] = {&pnt_cpu_pipeline, &pnt_gpu_pipeline, &pnt_check_pipeline};
  pnt_text names = {.ctx = ctx};
  for (int i = 0; !only_optional && pnt_shared_pass_name(i); ++i)
    pnt_text_printf(&names, "%s,", pnt_shared_pass_name(i));
  for (int i = 0; i < PNT_COUNT(pipelines); ++i)
    for (const pnt_pass *pass = pipelines[i]->passes; pass < pipelines[i]->passes + pipelines[i]->count; ++pass)
      if ((pass->is_optional || !only_optional) && !pnt_pass_is_listed(names.chars, pass->name))
        pnt_text_printf(&names, "%s,", pass->name);
  return pnt_strndup(ctx, names.chars, names.length - 1);
}

static void check_list(pnt_ctx *ctx, const char *list, bool only_optional) {
  for (const char *item = list; item && *item;) {
    size_t length = strcspn(item, ",");
    const char *name = pnt_strndup(ctx, item, length), *names = pass_names(ctx, only_optional);
    if (strcmp(name, "all") != 0 && !pnt_pass_is_listed(names, name))
      pnt_ctx_fail(ctx, PNT_ERROR_ARGUMENT, "there is no %s '%s'; there are all,%s",
                   only_optional ? "optimisation" : "pass", name, names);
    item += length + (item[length] == ',');
  }
}

void pnt_check_pass_names(pnt_ctx *ctx, const pnt_pass_options *options) {
  check_list(ctx, options->dump_after, false);
  check_list(ctx, options->disabled, true);
}

typedef struct outside {
  pnt_ctx *ctx;
  pnt_map seen;
  ir_vars vars;
  bool has_statics; /* CUDA source does not declare the __shared__ variables of files and helpers */
} outside;

static bool note_outside(ir_expr *expr, void *data) {
  outside *o = data;
  if (expr->kind != IR_VAR || pnt_map_get(&o->seen, expr->var)) return true;
  pnt_map_set(o->ctx, &o->seen, expr->var, expr);
  if (expr->var->frame >= 0 || expr->var->storage == IR_PARAM || expr->var->storage == IR_EXTERN_SHARED ||
      (o->has_statics && expr->var->storage == IR_SHARED))
    pnt_push(o->ctx, &o->vars, expr->var);
  return true;
}

static void dump(pnt_ctx *ctx, const pnt_pass_options *options, const char *pass, const ir_block *block) {
  if (pnt_pass_is_listed(options->dump_after, pass))
    pnt_log(PNT_LOG_DUMP, "// after %s\n%s", pass, pnt_ir_dump(ctx, block));
}

void pnt_after_pass(pnt_ctx *ctx, const pnt_pass_options *options, const char *pass, const ir_block *block,
                    ir_form form) {
  dump(ctx, options, pass, block);
  if (!options->verify || form == IR_FORM_MIXED) return;
  outside o = {.ctx = ctx, .has_statics = form <= IR_FORM_PURE};
  pnt_block_visit_exprs(block, note_outside, &o);
  pnt_ir_verify(ctx, block, &o.vars, form, pass);
}

typedef struct comparison {
  pnt_lowering *lowering;
  int at;
  bool differs;
} comparison;

static void compare_node(comparison *c, const void *node) {
  pnt_lowering *lowering = c->lowering;
  if (c->at == lowering->simplified.count) pnt_push(lowering->ctx, &lowering->simplified, (const void *)NULL);
  c->differs |= lowering->simplified.items[c->at] != node;
  lowering->simplified.items[c->at++] = node;
}

/* Expressions are immutable, so their addresses tell whether they have changed. */
static bool compare_stmt(ir_stmt *stmt, void *data) {
  ir_expr **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  compare_node(data, stmt);
  for (int i = 0; i < count; ++i) compare_node(data, *slots[i]);
  return true;
}

/* Remembers the body, and gives whether it differs from the one remembered. */
static bool note_body(pnt_lowering *lowering) {
  comparison c = {.lowering = lowering};
  pnt_block_visit(&lowering->module->body, compare_stmt, &c);
  compare_node(&c, lowering);
  return c.differs;
}

void pnt_lowering_simplify(pnt_lowering *lowering) {
  if (!note_body(lowering)) return;
  pnt_simplify(lowering->ctx, &lowering->module->body);
  note_body(lowering);
}

static void verify_module(const pnt_lowering *lowering, const pnt_pass *pass) {
  const ir_module *module = lowering->module;
  outside o = {.ctx = lowering->ctx};
  for (int i = 0; i < module->params.count; ++i) pnt_push(o.ctx, &o.vars, module->params.items[i].var);
  ir_var *others[] = {module->level[0], module->level[1], module->begin, module->end, module->dynamic_shared};
  for (int i = 0; i < PNT_COUNT(others); ++i)
    if (others[i]) pnt_push(o.ctx, &o.vars, others[i]);
  if (pass->gives == IR_FORM_REGION) pnt_block_visit_exprs(&module->body, note_outside, &o);
  pnt_ir_verify(o.ctx, &module->body, &o.vars, pass->gives, pass->name);
}

void pnt_lowering_run(pnt_lowering *lowering, const pnt_pass *passes, int count) {
  const pnt_pass_options *options = lowering->options;
  for (const pnt_pass *pass = passes; pass < passes + count; ++pass) {
    if (pass->is_optional && pnt_pass_is_listed(options->disabled, pass->name)) continue;
    pass->run(lowering);
    dump(lowering->ctx, options, pass->name, &lowering->module->body);
    if (options->verify && pass->gives != IR_FORM_MIXED) verify_module(lowering, pass);
  }
}
