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

/* ---- What depends on the order of memory accesses ---- */

typedef struct ordering {
  bool has_atomic, has_volatile, has_warp_barrier;
  const ir_expr *last_update,
      *chained; /* stores to volatile memory of what was read from it; one right after another */
} ordering;

static bool is_volatile_element(const ir_expr *expr) { return expr->kind == IR_INDEX && expr->type->is_volatile; }

static bool find_volatile(ir_expr *expr, void *found) {
  *(bool *)found |= is_volatile_element(expr);
  return true;
}

static bool note_ordering(ir_expr *expr, void *data) {
  ordering *o = data;
  o->has_volatile |= expr->type->is_volatile;
  if (expr->kind == IR_BUILTIN) {
    o->has_atomic |= pnt_builtin_info(expr->builtin)->signature == IR_SIG_ATOMIC;
    o->has_warp_barrier |= expr->builtin == IR_SYNC_WARP;
  }
  if (expr->kind == IR_CALL) o->last_update = NULL;
  bool reads_volatile = false;
  if (expr->kind == IR_STORE && is_volatile_element(expr->args[0]))
    pnt_expr_visit(expr->args[1], find_volatile, &reads_volatile);
  if (reads_volatile && o->last_update && !o->chained) o->chained = expr;
  if (reads_volatile) o->last_update = expr;
  return true;
}

/* A fence does nothing here. That is right unless threads signal to each other, which takes atomics or volatile. */
void pnt_cuda_check_ordering(parser *p) {
  ordering o = {0};
  for (int i = 0; i < p->cuda->instances.count; ++i) {
    o.last_update = NULL;
    pnt_block_visit_exprs(&p->cuda->instances.items[i]->function->body, note_ordering, &o);
  }
  if (p->cuda->fence.source && (o.has_atomic || o.has_volatile))
    pnt_cuda_refuse(p, p->cuda->fence, "memory fences in a kernel that has atomics or volatile data");
  if (o.chained && !o.has_warp_barrier)
    pnt_warn_at(p->ctx, o.chained->loc,
                "this seems to rely on a warp running in step, which 'volatile' does not ensure; add __syncwarp(), or "
                "see what 'pantile check' finds");
}
