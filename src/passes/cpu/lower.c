/* The CPU's pipeline. A team is a loop body that one worker runs, and its threads are loops inside it. */
#include "passes/cpu/cpu.h"

#include "passes/simplify.h"

static void lower_arenas(pnt_lowering *lowering) {
  pnt_ctx *ctx = lowering->ctx;
  ir_expr *bases[] = {pnt_expr_var(ctx, lowering->module->level[0]), pnt_expr_var(ctx, lowering->module->level[1])};
  pnt_lower_arenas(lowering, bases, pnt_expr_int(ctx, 0));
}

static void simplify(pnt_lowering *lowering) { pnt_simplify(lowering->ctx, &lowering->module->body); }

static const pnt_pass passes[] = {
    {"check-nest-bounds", pnt_check_nest_bounds, IR_FORM_REGION, false},
    /* While private arrays and allocations can still be told from other memory. */
    {"mark-independent", pnt_cpu_mark_independent, IR_FORM_REGION, false},
    {"lower-arenas", lower_arenas, IR_FORM_REGION, false},
    {"place-arrays", pnt_cpu_place_arrays, IR_FORM_REGION, false},
    {"make-loops", pnt_cpu_make_loops, IR_FORM_REGION, false},
    {"simplify", simplify, IR_FORM_REGION, true},

    /* Late, so that until here an update is one statement, which no pass can pull apart. */
    {"plain-atomics", pnt_cpu_plain_atomics, IR_FORM_REGION, true},
    {"lower-scans", pnt_cpu_lower_scans, IR_FORM_REGION, false},
    {"simd", pnt_cpu_keep_simd, IR_FORM_REGION, false},
    {"loop-teams", pnt_cpu_loop_teams, IR_FORM_LOWERED, false},
    {"simplify", simplify, IR_FORM_LOWERED, true},
};

static ir_var *parameter(pnt_ctx *ctx, const char *name, const ir_type *type) {
  ir_var *var = pnt_var_new(ctx, name, type, (pnt_loc){0});
  var->storage = IR_PARAM;
  /* No buffer lies in an arena. Its arrays may share bytes, so they are not restrict among themselves. */
  var->is_restrict = type->kind == IR_POINTER;
  return var;
}

void pnt_lower_for_cpu(pnt_lowering *lowering) {
  pnt_ctx *ctx = lowering->ctx;
  ir_module *module = lowering->module;
  const ir_type *bytes = pnt_type_pointer(ctx, pnt_type_scalar(IR_U8));
  module->level[0] = parameter(ctx, "level0", bytes);
  module->level[1] = parameter(ctx, "level1", bytes);
  module->begin = parameter(ctx, "first_team", pnt_type_scalar(IR_I64));
  module->end = parameter(ctx, "end_team", pnt_type_scalar(IR_I64));
  module->scalar_because = pnt_new_array(ctx, const char *, lowering->region->nests.count);

  cpu_lowering cpu = {.base = *lowering};
  pnt_lowering_run(&cpu.base, passes, PNT_COUNT(passes));
  *lowering = cpu.base;
}
