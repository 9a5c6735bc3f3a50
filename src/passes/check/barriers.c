/* In a CUDA kernel, gives a barrier to each nest after which no thread touches common memory before the next one.
 *
 * That changes no verdict, and the checker needs fewer stamps for a nest that it knows to have a barrier. */
#include "passes/check/check.h"

#include "passes/access.h"
#include "passes/cpu/cpu.h"

typedef struct search {
  const ir_region *region;
  bool found;
} search;

static void find_common(ir_expr *place, ir_access access, void *data) {
  (void)access;
  search *s = data;
  const ir_expr *root = pnt_expr_root(place);
  if (root->kind == IR_ELEMENT) {
    const ir_array *array = &s->region->arrays.items[root->array];
    s->found |= array->kind == IR_ARRAY_SHARED && !array->is_overhead;
  } else {
    s->found |= root->kind != IR_VAR || root->var->storage == IR_EXTERN_SHARED;
  }
}

/* `is_fenced` says whether a barrier comes first after the block. Gives the same for the block's start. */
static bool advance(pnt_lowering *lowering, const ir_block *block, bool is_fenced) {
  for (int i = block->count - 1; i >= 0; --i) {
    ir_stmt *stmt = block->items[i];
    if (stmt->kind == IR_NEST) {
      search s = {lowering->region, false};
      pnt_block_accesses(lowering->ctx, &stmt->body, find_common, &s);
      stmt->marks->no_barrier &= !is_fenced;
      is_fenced = !stmt->marks->no_barrier && !s.found;
    } else if (stmt->kind == IR_IF) {
      bool in_body = advance(lowering, &stmt->body, is_fenced);
      is_fenced = advance(lowering, &stmt->other, is_fenced) && in_body;
    } else if (stmt->kind == IR_BLOCK) {
      is_fenced = advance(lowering, &stmt->body, is_fenced);
    } else if (stmt->marks) {
      is_fenced = advance(lowering, &stmt->body, false) && is_fenced;
    } else if (stmt->kind == IR_BREAK || stmt->kind == IR_GOTO) {
      is_fenced = false;
    }
  }
  return is_fenced;
}

void pnt_check_advance_barriers(pnt_lowering *lowering) {
  if (lowering->region->warp) advance(lowering, &pnt_cpu_teams(lowering)->body, true);
}
