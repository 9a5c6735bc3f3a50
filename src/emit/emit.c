/* The entry point in each dialect, as abi/call.h describes it, and the order of the file's parts. */
#include "emit/printer.h"

#include <string.h>

extern const char pnt_prelude_check_calls[], pnt_prelude_check[];

enum { LINE_WIDTH = 120 };

typedef PNT_LIST(const char *) texts;

/* `head(a, b, ...)tail`, wrapped. */
static void print_list(printer *p, const char *head, const texts *items, const char *tail) {
  const char *line = pnt_format(p->ctx, "%s(", head);
  for (int i = 0; i < items->count; ++i) {
    const char *item = pnt_format(p->ctx, "%s%s", items->items[i], i + 1 < items->count ? "," : "");
    bool fits = i == 0 || strlen(line) + strlen(item) + 6 <= LINE_WIDTH;
    if (!fits) pnt_emit_line(p, "%s", line);
    line = pnt_format(p->ctx, "%s%s%s", fits ? line : "   ", i ? " " : "", item);
  }
  pnt_emit_line(p, "%s)%s", line, tail);
}

static const char *parameter(printer *p, const ir_var *var) {
  return pnt_emit_declarator(p, var->type, pnt_emit_declare(p, var), var->is_restrict);
}

static void print_rest_of_function(printer *p) {
  pnt_emit_body(p, &p->module->body);
  p->depth = 0;
  pnt_emit_line(p, "}");
}

/* The work is a function of its own because compilers act on `restrict` only in parameters. */
static void print_c_entry(printer *p) {
  pnt_ctx *ctx = p->ctx;
  const ir_module *module = p->module;
  const ir_var *own[] = {module->level[0], module->level[1], module->begin, module->end};
  static const char *const own_values[] = {"(void *)level0", "(void *)level1", "begin", "end"};
  texts params = {0}, values = {0};
  for (int i = 0; i < module->params.count; ++i) {
    const ir_var *var = module->params.items[i].var;
    pnt_push(ctx, &params, parameter(p, var));
    const char *address = pnt_emit_type(p, pnt_type_pointer(ctx, pnt_type_unqualified(ctx, var->type)));
    /* An argument is aligned to 16 at most. */
    if (pnt_type_align(var->type) > 16)
      pnt_push(ctx, &values,
               pnt_format(ctx, "((struct __attribute__((packed)) { %s; } *)args[%d])->value",
                          pnt_emit_declarator(p, var->type, "value", false), i));
    else pnt_push(ctx, &values, pnt_format(ctx, "*(%s)args[%d]", address, i));
  }
  for (int i = 0; i < PNT_COUNT(own); ++i) {
    if (!own[i]) continue;
    pnt_push(ctx, &params, parameter(p, own[i]));
    pnt_push(ctx, &values, own_values[i]);
  }
  print_list(p, "static inline void pnt_teams", &params, " {");
  p->depth = 1;
  print_rest_of_function(p);
  pnt_emit_line(p, "%s", "");
  pnt_emit_locate(p, module->loc);
  pnt_emit_line(p, "__attribute__((visibility(\"default\")))");
  pnt_emit_line(p, "void %s(void *const *args, char *level0, char *level1, long begin, long end) {", module->entry);
  print_list(p, "  pnt_teams", &values, ";");
  pnt_emit_line(p, "}");
}

static void print_cuda_entry(printer *p) {
  const ir_module *module = p->module;
  texts params = {0};
  for (int i = 0; i < module->params.count; ++i) pnt_push(p->ctx, &params, parameter(p, module->params.items[i].var));
  const char *bounds = module->block_class > 0 ? pnt_format(p->ctx, "__launch_bounds__(%d) ", module->block_class) : "";
  print_list(p, pnt_format(p->ctx, "extern \"C\" __global__ void %s%s", bounds, module->entry), &params, " {");
  p->depth = 1;
  if (module->dynamic_shared)
    pnt_emit_line(p, "extern __shared__%s unsigned char %s[];", pnt_emit_alignment(p, p->target->shared_align),
                  pnt_emit_declare(p, module->dynamic_shared));
  for (int axis = 0; axis < 3 && module->block[axis] > 0; ++axis)
    pnt_emit_line(p, "__builtin_assume(%s < %d);", p->dialect->geometry[0][axis], module->block[axis]);
  print_rest_of_function(p);
}

static void print_opencl_entry(printer *p) {
  pnt_ctx *ctx = p->ctx;
  const ir_module *module = p->module;
  texts params = {0}, openings = {0};
  for (int i = 0; i < module->params.count; ++i) {
    const ir_module_param *param = &module->params.items[i];
    const ir_var *var = param->var;
    if (param->binding == IR_BIND_VALUE || param->binding == IR_BIND_WORD) {
      pnt_push(ctx, &params, parameter(p, var));
      continue;
    }
    const ir_type *type = pnt_type_in_space(ctx, var->type, IR_SPACE_GLOBAL);
    const char *name = pnt_emit_declare(p, var);
    const char *buffer = pnt_emit_local_name(p, pnt_format(ctx, "%s_buffer", name));
    const char *offset = pnt_emit_local_name(p, pnt_format(ctx, "%s_offset", name));
    pnt_push(ctx, &params,
             pnt_format(ctx, "__global %schar *%s%s", pnt_type_element(type->base)->is_const ? "const " : "",
                        var->is_restrict ? "restrict " : "", buffer));
    pnt_push(ctx, &params, pnt_format(ctx, "long %s", offset));
    pnt_push(ctx, &openings,
             pnt_format(ctx, "%s = (%s)(%s + %s);", pnt_emit_declarator(p, type, name, false), pnt_emit_type(p, type),
                        buffer, offset));
  }
  if (module->dynamic_shared) {
    /* Drivers align the memory as the parameter's type asks. */
    const char *name = pnt_emit_declare(p, module->dynamic_shared), *aligned = pnt_emit_local_name(p, "aligned_shared");
    pnt_push(ctx, &params, pnt_format(ctx, "__local uint4 *%s", aligned));
    pnt_push(ctx, &openings, pnt_format(ctx, "__local uchar *%s = (__local uchar *)%s;", name, aligned));
  }
  if (module->block[0] > 0)
    pnt_emit_line(p, "__attribute__((reqd_work_group_size(%d, %d, %d)))", module->block[0], module->block[1],
                  module->block[2]);
  print_list(p, pnt_format(ctx, "__kernel void %s", module->entry), &params, " {");
  p->depth = 1;
  for (int i = 0; i < openings.count; ++i) pnt_emit_line(p, "%s", openings.items[i]);
  print_rest_of_function(p);
}

static void print_opencl_pragmas(const printer *p, pnt_text *file, bool no_fma) {
  if (p->uses_double) pnt_text_put(file, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n");
  if (p->uses_atomics64) pnt_text_put(file, "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n");
  pnt_text_printf(file, "#pragma OPENCL FP_CONTRACT %s\n", no_fma ? "OFF" : "ON");
}

const char *pnt_emit(pnt_ctx *ctx, const ir_module *module, const pnt_target *target, bool no_fma, pnt_lines lines) {
  printer p = {.ctx = ctx, .module = module, .target = target, .dialect = pnt_emit_dialect(target->dialect)};
  p.types = p.helpers = p.tables = p.body = (pnt_text){.ctx = ctx};
  p.lines = lines;
  pnt_emit_locate(&p, module->loc);
  pnt_emit_set_style(&p);
  pnt_map_set_name(ctx, &p.seen, module->entry, strlen(module->entry), &p);
  if (target->dialect == PNT_DIALECT_C) print_c_entry(&p);
  else if (target->dialect == PNT_DIALECT_OPENCL) print_opencl_entry(&p);
  else print_cuda_entry(&p);
  pnt_emit_remaining_records(&p);

  pnt_text file = {.ctx = ctx};
  pnt_text_printf(&file, "/* The kernel %s, generated by Pantile. */\n", module->kernel);
  if (target->dialect == PNT_DIALECT_OPENCL) print_opencl_pragmas(&p, &file, no_fma);
  if (module->check_map) pnt_text_printf(&file, "\n%s\n%s", pnt_prelude_check_calls, pnt_prelude_check);
  const pnt_text *parts[] = {&p.types, &p.helpers, &p.tables, &p.body};
  for (int i = 0; i < PNT_COUNT(parts); ++i) {
    size_t length = parts[i]->length;
    if (length == 0) continue;
    while (length > 0 && parts[i]->chars[length - 1] == '\n') --length;
    pnt_text_put(&file, "\n");
    pnt_text_append(&file, parts[i]->chars, length);
    pnt_text_put(&file, "\n");
  }
  return pnt_text_string(&file);
}
