/* If only thread t ever writes s[t], then its hardware thread always knows the value, and need not load it back after a
 * barrier. Such an array gets a copy in registers: stores go to both, and a thread reads its own element from the copy.
 *
 * The array's last subscript must be the index of a one-dimensional nest in every store, and the others constants. */
#include "passes/gpu/gpu.h"

#include "base/checked.h"
#include "ir/build.h"
#include "ir/walk.h"
#include "passes/access.h"
#include "passes/reshape.h"

/* The most that one hardware thread keeps for one array. */
enum { MAX_BYTES = 64 };

typedef struct keeper {
  pnt_lowering *lowering;
  int array;
  int64_t rows, passes;
  const ir_stmt *nest; /* the present one, if its threads are dealt out in turn along axis 0 */
  bool is_owned, is_read_back;
  ir_expr *copy;
} keeper;

static int64_t extent_of(const keeper *k, int dimension) {
  const ir_expr *extent =
      pnt_lowering_value(k->lowering, k->lowering->region->arrays.items[k->array].extents[dimension]);
  return extent->kind == IR_INT ? extent->integer : 0;
}

/* The row of a thread's own element, or -1 if the expression is not one. */
static int64_t own_row(const keeper *k, const ir_expr *expr) {
  if (expr->kind != IR_ELEMENT || expr->array != k->array || !k->nest) return -1;
  const ir_expr *last = expr->args[expr->count - 1];
  if (last->kind != IR_VAR || last->var != k->nest->nest.index[0]) return -1;
  int64_t row = 0;
  for (int i = 0; i < expr->count - 1; ++i) {
    const ir_expr *at = expr->args[i];
    if (at->kind != IR_INT || at->integer < 0 || at->integer >= extent_of(k, i)) return -1;
    row = row * extent_of(k, i) + at->integer;
  }
  return row;
}

static void check_access(ir_expr *place, ir_access access, void *data) {
  keeper *k = data;
  const ir_expr *root = pnt_expr_root(place);
  if (root->kind != IR_ELEMENT || root->array != k->array) return;
  if (access == IR_READ) k->is_read_back |= own_row(k, place) >= 0;
  else k->is_owned &= own_row(k, place) >= 0;
}

/* The copy is indexed by pass, so the nest's passes must be few enough to be unrolled. */
static void enter_nest(keeper *k, const ir_stmt *stmt) {
  const ir_expr *count = stmt->nest.count[0];
  bool is_plain = stmt->nest.depth == 1 && count->kind == IR_INT &&
                  count->integer <= extent_of(k, k->lowering->region->arrays.items[k->array].rank - 1);
  k->nest = is_plain ? stmt : NULL;
}

static bool check_stmt(ir_stmt *stmt, void *data) {
  keeper *k = data;
  k->nest = NULL;
  if (stmt->kind != IR_NEST) {
    pnt_stmt_accesses(k->lowering->ctx, stmt, check_access, k);
    return true;
  }
  enter_nest(k, stmt);
  pnt_block_accesses(k->lowering->ctx, &stmt->body, check_access, k);
  return false;
}

/* The index is the hardware thread's own plus a multiple of the block, so this folds to a constant once unrolled. */
static ir_expr *kept(const keeper *k, int64_t row) {
  pnt_ctx *ctx = k->lowering->ctx;
  const gpu_state *gpu = pnt_gpu(k->lowering);
  ir_expr *ahead = pnt_expr_binary(ctx, IR_SUB, pnt_expr_var(ctx, k->nest->nest.index[0]), gpu->id[0]);
  ir_expr *pass = k->passes > 1 ? pnt_expr_binary(ctx, IR_DIV, ahead, gpu->size[0]) : pnt_expr_int(ctx, 0);
  return pnt_expr_index(ctx, k->copy, pnt_expr_binary(ctx, IR_ADD, pnt_expr_int(ctx, (int)(row * k->passes)), pass));
}

static ir_expr *use_copy(pnt_ctx *ctx, ir_expr *expr, void *data) {
  (void)ctx;
  int64_t row = own_row(data, expr);
  return row < 0 ? expr : kept(data, row);
}

static void keep_stmt(pnt_ctx *ctx, ir_stmt *stmt, ir_block *out, void *data) {
  ir_expr *target = stmt->target, **slots[IR_MAX_SLOTS];
  int count = pnt_stmt_slots(stmt, slots);
  for (int i = 0; i < count; ++i) *slots[i] = pnt_expr_rewrite(ctx, *slots[i], use_copy, data);
  pnt_push(ctx, out, stmt);
  if (target && own_row(data, target) >= 0) pnt_push(ctx, out, pnt_stmt_assign(ctx, target, stmt->target));
}

static bool keep_in_nest(ir_stmt *stmt, void *data) {
  keeper *k = data;
  if (stmt->kind != IR_NEST) return true;
  enter_nest(k, stmt);
  if (!k->nest) return false;
  int before = pnt_block_weight(&stmt->body);
  pnt_block_expand(k->lowering->ctx, &stmt->body, keep_stmt, k);
  if (pnt_block_weight(&stmt->body) != before) stmt->marks->unroll = -1;
  return false;
}

static void keep_array(pnt_lowering *lowering, int number) {
  pnt_ctx *ctx = lowering->ctx;
  const gpu_state *gpu = pnt_gpu(lowering);
  const ir_array *array = &lowering->region->arrays.items[number];
  if (array->kind != IR_ARRAY_SHARED || array->is_addressed || array->rank == 0 || !pnt_type_is_number(array->element))
    return;
  keeper k = {.lowering = lowering, .array = number, .rows = 1, .is_owned = true};
  for (int i = 0; i < array->rank - 1; ++i) k.rows = pnt_size_mul(k.rows, extent_of(&k, i));
  k.passes = pnt_ceil_div(extent_of(&k, array->rank - 1), gpu->size[0]->integer);
  int64_t count = pnt_size_mul(k.rows, k.passes);
  if (count == 0 || pnt_size_mul(count, pnt_type_bytes(array->element)) > MAX_BYTES) return;
  pnt_block_visit(&gpu->teams->body, check_stmt, &k);
  if (!k.is_owned || !k.is_read_back) return;

  ir_var *copy =
      pnt_var_new(ctx, pnt_format(ctx, "own_%s", array->name), pnt_type_array(ctx, array->element, count), array->loc);
  k.copy = pnt_gpu_declare(lowering, copy, NULL);
  pnt_block_visit(&gpu->teams->body, keep_in_nest, &k);
}

void pnt_gpu_keep_own_elements(pnt_lowering *lowering) {
  const gpu_state *gpu = pnt_gpu(lowering);
  if (!lowering->key[IR_WORD_SPECIALIZED] || lowering->target->is_cpu || gpu->ranks->integer != gpu->size[0]->integer)
    return;
  for (int i = 0; i < lowering->region->arrays.count; ++i) keep_array(lowering, i);
}
