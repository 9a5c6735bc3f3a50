/* The index variables, and the primitives on which library.cuh builds barriers, warps and fences. */
#include "front/cuda/cuda.h"

symbol *pnt_cuda_predefined(parser *p, const char *name) {
  static const struct {
    const char *name;
    ir_builtin builtin;
  } variables[] = {
      {"threadIdx", IR_THREAD_ID}, {"blockIdx", IR_BLOCK_ID}, {"blockDim", IR_BLOCK_SIZE}, {"gridDim", IR_GRID_SIZE}};
  for (int i = 0; i < PNT_COUNT(variables); ++i) {
    if (strcmp(name, variables[i].name) != 0) continue;
    ir_expr *axes[3];
    for (int axis = 0; axis < 3; ++axis) {
      ir_expr *number = pnt_expr_int(p->ctx, axis);
      axes[axis] = pnt_expr_cast(p->ctx, pnt_type_scalar(IR_U32),
                                 pnt_expr_builtin(p->ctx, variables[i].builtin, pnt_type_scalar(IR_I32), 1, &number));
    }
    symbol *s = pnt_new(p->ctx, symbol);
    s->kind = SYMBOL_CONSTANT;
    s->constant = pnt_expr_new(p->ctx, IR_AGGREGATE, pnt_predefined_vector(p, "uint3"), 3, axes);
    return s;
  }
  return pnt_predefined_symbol(p, strcmp(name, "nullptr") == 0 ? "NULL" : name);
}

static ir_expr *warp_read(parser *p, operands args) {
  ir_expr *values[2] = {pnt_operand_number(p, args.items[0], "what is shuffled"),
                        pnt_operand_convert(p, args.items[1], pnt_type_scalar(IR_I32), "a lane")};
  return pnt_expr_builtin(p->ctx, IR_WARP_READ, values[0]->type, 2, values);
}

bool pnt_cuda_primitive(parser *p, const pnt_token *name, operands args, operand *result) {
  static const struct {
    const char *name;
    ir_builtin builtin;
    ir_type_kind gives, takes;
  } primitives[] = {{"__pnt_sync_threads", IR_SYNC_THREADS, IR_VOID, IR_VOID},
                    {"__pnt_sync_count", IR_SYNC_COUNT, IR_I32, IR_BOOL},
                    {"__pnt_sync_warp", IR_SYNC_WARP, IR_VOID, IR_U64},
                    {"__pnt_ballot", IR_WARP_BALLOT, IR_U64, IR_BOOL},
                    {"__pnt_lane", IR_LANE_ID, IR_I32, IR_VOID}};
  ir_expr *value = spells(name, "__pnt_warp_read") ? warp_read(p, args) : NULL;
  if (spells(name, "__pnt_fence")) {
    if (!p->cuda->fence.source) p->cuda->fence = name->loc;
    value = pnt_expr_int(p->ctx, 0);
  }
  for (int i = 0; !value && i < PNT_COUNT(primitives); ++i) {
    if (!spells(name, primitives[i].name)) continue;
    const ir_type *takes = pnt_type_scalar(primitives[i].takes);
    ir_expr *arg = args.count ? pnt_operand_convert(p, args.items[0], takes, "the argument") : NULL;
    value = pnt_expr_builtin(p->ctx, primitives[i].builtin, pnt_type_scalar(primitives[i].gives), args.count, &arg);
  }
  if (value) *result = rvalue(pnt_expr_at(p->ctx, value, name->loc), name->loc);
  return value != NULL;
}

static bool find_signal(ir_expr *expr, void *found) {
  *(bool *)found |= expr->type->is_volatile ||
                    (expr->kind == IR_BUILTIN && pnt_builtin_info(expr->builtin)->signature == IR_SIG_ATOMIC);
  return true;
}

/* A fence does nothing here. That is right unless threads signal to each other, which takes atomics or volatile. */
void pnt_cuda_check_fences(parser *p) {
  bool signals = false;
  for (int i = 0; i < p->cuda->instances.count && p->cuda->fence.source; ++i)
    pnt_block_visit_exprs(&p->cuda->instances.items[i]->function->body, find_signal, &signals);
  if (signals) pnt_cuda_refuse(p, p->cuda->fence, "memory fences in a kernel that has atomics or volatile data");
}
