/* A GPU has atomics only for shared and global memory. One on a variable, as a helper may be handed, needs none: each
 * hardware thread has its own copy, and those of a team's variable must all be updated. */
#include "passes/gpu/gpu.h"

#include "ir/walk.h"
#include "passes/access.h"
#include "passes/reshape.h"

typedef struct converter {
  const pnt_lowering *lowering;
  ir_pointers *pointers;
} converter;

static bool is_own(const converter *c, ir_expr *pointer) {
  ir_objects objects = pnt_pointer_class(c->pointers, pointer);
  for (int i = 0; i < objects.count; ++i)
    if (pnt_gpu_is_visible(c->lowering, objects.items[i])) return false;
  return objects.count > 0;
}

static void convert(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  if (pnt_stmt_is_atomic(stmt) && is_own(data, stmt->value->args[0])) pnt_append_plainly(ctx, stmt, out);
  else pnt_push(ctx, out, stmt);
}

void pnt_gpu_convert_own_atomics(pnt_lowering *lowering) {
  converter c = {lowering, pnt_find_pointers(lowering->ctx, &lowering->module->body)};
  pnt_block_expand(lowering->ctx, &lowering->module->body, convert, &c);
}
