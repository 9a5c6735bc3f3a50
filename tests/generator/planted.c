/* Plants a fault in the compiler, to show that the generated kernels would catch it. The linker puts these functions
 * around the library's own, in a copy of the language driver. PLANTED_FAULT says which of them does harm. */
#include "ir/build.h"
#include "ir/walk.h"
#include "passes/lowering.h"
#include "plan/planner.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void __real_pnt_gpu_place_barriers(pnt_lowering *lowering), __wrap_pnt_gpu_place_barriers(pnt_lowering *lowering);
void __real_pnt_cpu_bound_guards(pnt_lowering *lowering), __wrap_pnt_cpu_bound_guards(pnt_lowering *lowering);
int64_t __real_pnt_planner_pack(pnt_planner *p, ir_home home), __wrap_pnt_planner_pack(pnt_planner *p, ir_home home);

static bool is_planted(const char *fault) {
  const char *chosen = getenv("PLANTED_FAULT");
  return chosen && strcmp(chosen, fault) == 0;
}

static bool find_barrier(ir_stmt *stmt, void *last) {
  if (stmt->kind == IR_BARRIER) *(ir_stmt **)last = stmt;
  return true;
}

/* The kernel's last barrier goes. */
void __wrap_pnt_gpu_place_barriers(pnt_lowering *lowering) {
  __real_pnt_gpu_place_barriers(lowering);
  ir_stmt *last = NULL;
  pnt_block_visit(&lowering->module->body, find_barrier, &last);
  if (last && is_planted("barrier")) *last = (ir_stmt){.kind = IR_BLOCK};
}

typedef struct loop_ends {
  pnt_ctx *ctx;
  int first_new; /* the least id of a variable that the pass made */
} loop_ends;

static bool shorten_loop(ir_stmt *stmt, void *data) {
  const loop_ends *ends = data;
  ir_expr *end = stmt->kind == IR_FOR ? stmt->range.end : NULL;
  if (end && end->kind == IR_VAR && end->var->id >= ends->first_new)
    stmt->range.end = pnt_expr_binary(ends->ctx, IR_SUB, end, pnt_expr_int(ends->ctx, 1));
  return true;
}

/* A loop whose bound was made from a guard stops one short. */
void __wrap_pnt_cpu_bound_guards(pnt_lowering *lowering) {
  loop_ends ends = {lowering->ctx, lowering->ctx->serial + 1};
  __real_pnt_cpu_bound_guards(lowering);
  if (is_planted("guard")) pnt_block_visit(&lowering->module->body, shorten_loop, &ends);
}

/* The last array slides back into the one before it. */
int64_t __wrap_pnt_planner_pack(pnt_planner *p, ir_home home) {
  int64_t end = __real_pnt_planner_pack(p, home);
  for (int i = 0; i < p->region->arrays.count && is_planted("overlap"); ++i) {
    pnt_item *item = &p->items[i];
    if (item->home == home && item->offset >= item->align && item->offset + item->bytes == end)
      item->offset -= item->align;
  }
  return end;
}
/* NOLINTEND(bugprone-reserved-identifier) */
