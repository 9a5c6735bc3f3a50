/* The checker's pipeline. Nothing in it optimises, so each access of the region is made once, where it is written. */
#include "passes/check/check.h"

#include "passes/cpu/cpu.h"

ir_expr *pnt_check_call(const check_lowering *c, const char *name, const ir_type *type, int count,
                        ir_expr *const *args) {
  pnt_ctx *ctx = c->base->ctx;
  ir_expr **all = pnt_new_array(ctx, ir_expr *, 2 + count);
  all[0] = pnt_expr_new(ctx, IR_STRING, pnt_type_pointer(ctx, pnt_type_scalar(IR_I8)), 0, NULL);
  all[0]->string = name;
  all[1] = c->checker;
  for (int i = 0; i < count; ++i) all[2 + i] = args[i];
  return pnt_expr_builtin(ctx, IR_CHECK, type, 2 + count, all);
}

void pnt_check_tell(const check_lowering *c, ir_block *out, const char *name, int count, ir_expr *const *args) {
  pnt_ctx *ctx = c->base->ctx;
  pnt_push(ctx, out, pnt_stmt_eval(ctx, pnt_check_call(c, name, pnt_type_scalar(IR_VOID), count, args)));
}

static const pnt_pass passes[] = {
    {"check-nest-bounds", pnt_check_nest_bounds, IR_FORM_REGION, false},
    {"advance-barriers", pnt_check_advance_barriers, IR_FORM_REGION, false},
    {"lower-scans", pnt_cpu_lower_scans, IR_FORM_REGION, false},
    {"copy-reduced", pnt_check_copy_reduced, IR_FORM_REGION, false},
    {"find-objects", pnt_check_find_objects, IR_FORM_REGION, false},
    /* From here on no pass moves a statement into another block, so the depths of blocks hold. */
    {"note-allocations", pnt_check_note_allocations, IR_FORM_REGION, false},
    {"lower-arenas", pnt_cpu_lower_arenas, IR_FORM_REGION, false},
    {"instrument", pnt_check_instrument, IR_FORM_REGION, false},
    {"loop-teams", pnt_cpu_loop_teams, IR_FORM_LOWERED, false},
};

const pnt_pipeline pnt_check_pipeline = {passes, PNT_COUNT(passes)};

const int64_t *pnt_check_key(pnt_ctx *ctx, const ir_region *region) {
  int64_t *key = pnt_new_array(ctx, int64_t, pnt_word_count(region));
  key[IR_WORD_WIDE] = 1;
  for (int word = IR_WORD_SHAPE; word < IR_WORD_COUNT; ++word) key[word] = IR_PASSED;
  return key;
}

void pnt_lower_for_check(pnt_lowering *lowering) {
  pnt_ctx *ctx = lowering->ctx;
  pnt_cpu_start_module(lowering);
  ir_expr *checker =
      pnt_lowering_param(lowering, "checker", pnt_type_pointer(ctx, pnt_type_scalar(IR_VOID)), IR_BIND_CHECKER, 0);
  check_lowering *c = lowering->state = pnt_new(ctx, check_lowering);
  *c = (check_lowering){.base = lowering, .map = pnt_new(ctx, pnt_check_map), .checker = checker};
  c->map->team_depth = lowering->region->teams->nest.depth;
  c->map->warp = lowering->region->warp;
  lowering->module->check_map = c->map;
  pnt_lowering_run(lowering, passes, PNT_COUNT(passes));
}
