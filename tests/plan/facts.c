/* The range analysis and the affine sums against brute force: what they claim of a random expression, under random
 * conditions, must hold at every point of a grid where the conditions do and nothing overflows. */
#include "passes/facts.h"
#include "ir/build.h"
#include "plan/evaluate.h"
#include "support.h"

enum { TRIALS = 6000, VARS = 3, CONDITIONS = 3 };

typedef struct trial {
  uint64_t seed;
  int number, decided;
  ir_expr *vars[VARS];
  int64_t frame[VARS];
} trial;

static const ir_type *random_type(trial *t) {
  return pnt_type_scalar(PICK(&t->seed, ir_type_kind, IR_I32, IR_I32, IR_I32, IR_I64, IR_U32, IR_U64, IR_U8, IR_I16));
}

static ir_expr *random_integer(pnt_ctx *ctx, trial *t, int depth) {
  if (depth == 0 || pick(&t->seed, 5) == 0)
    return pick(&t->seed, 3) ? t->vars[pick(&t->seed, VARS)] : pnt_expr_int(ctx, pick(&t->seed, 12) - 3);
  ir_expr *a = random_integer(ctx, t, depth - 1), *b = random_integer(ctx, t, depth - 1);
  switch (pick(&t->seed, 10)) {
  case 0: return pnt_expr_cast(ctx, random_type(t), a);
  case 1: return pick(&t->seed, 2) ? pnt_expr_min(ctx, a, b) : pnt_expr_max(ctx, a, b);
  case 2: return pnt_expr_unary(ctx, PICK(&t->seed, ir_op, IR_NEG, IR_COMPLEMENT), a);
  case 3:
  case 4: return pnt_expr_binary(ctx, PICK(&t->seed, ir_op, IR_DIV, IR_MOD, IR_SHR, IR_AND, IR_OR, IR_XOR), a, b);
  case 5: return pnt_expr_binary(ctx, IR_SHL, a, pnt_expr_int(ctx, PICK(&t->seed, int, 1, 3, 24, 30)));
  default: return pnt_expr_binary(ctx, PICK(&t->seed, ir_op, IR_ADD, IR_ADD, IR_SUB, IR_MUL), a, b);
  }
}

static ir_expr *random_condition(pnt_ctx *ctx, trial *t, int depth) {
  if (pick(&t->seed, 6) == 0) {
    ir_expr *first = random_condition(ctx, t, 1);
    return pnt_expr_binary(ctx, pick(&t->seed, 2) ? IR_LOGICAL_AND : IR_LOGICAL_OR, first, random_condition(ctx, t, 1));
  }
  ir_expr *a = random_integer(ctx, t, pick(&t->seed, depth + 1)),
          *b = random_integer(ctx, t, pick(&t->seed, depth + 1));
  return pnt_expr_binary(ctx, (ir_op)(IR_EQ + pick(&t->seed, 6)), a, b);
}

static bool value_at(const trial *t, const ir_expr *expr, int64_t *value) {
  pnt_evaluator e = {.frame = (const unsigned char *)t->frame, .is_quiet = true};
  *value = pnt_evaluate(&e, expr).integer;
  return e.status == PNT_OK;
}

static void go_to_point(trial *t, int point) {
  static const int64_t values[] = {INT32_MIN, -7, -1, 0, 1, 2, 5, 200, INT32_MAX};
  for (int v = 0; v < VARS; v++, point /= PNT_COUNT(values))
    pnt_value_store(t->vars[v]->type->kind, (ir_value){.integer = values[point % PNT_COUNT(values)]}, &t->frame[v]);
}

static bool sum_is_right(const trial *t, const ir_affine *sum, int64_t expected, uint64_t mask) {
  uint64_t total = (uint64_t)sum->constant;
  for (int i = 0; i < sum->terms.count; i++) {
    int64_t atom = 0;
    if (!value_at(t, sum->terms.items[i].atom, &atom)) return false;
    total += (uint64_t)atom * (uint64_t)sum->terms.items[i].factor;
  }
  return ((total ^ (uint64_t)expected) & mask) == 0;
}

static void run_trial(pnt_ctx *ctx, void *data) {
  trial *t = data;
  for (int v = 0; v < VARS; v++) {
    ir_var *var = pnt_var_new(ctx, (const char *[]){"x", "y", "z"}[v], random_type(t), (pnt_loc){0});
    var->frame = v * (int64_t)sizeof *t->frame;
    t->vars[v] = pnt_expr_var(ctx, var);
  }
  pnt_facts facts = {.ctx = ctx};
  ir_expr *given = pnt_expr_bool(ctx, true);
  for (int i = 0; i < CONDITIONS; i++) {
    ir_expr *condition = random_condition(ctx, t, 1);
    bool truth = pick(&t->seed, 2);
    pnt_facts_assume(&facts, condition, truth);
    given = pnt_expr_binary(ctx, IR_LOGICAL_AND, given, truth ? condition : pnt_expr_unary(ctx, IR_NOT, condition));
  }
  ir_expr *integer = random_integer(ctx, t, 3), *question = random_condition(ctx, t, 2);
  ir_interval range = pnt_facts_interval(&facts, integer);
  ir_verdict verdict = pnt_facts_decide(&facts, question);
  ir_affine exact = pnt_affine_of(ctx, integer, false), wrapping = pnt_affine_of(ctx, integer, true);
  t->decided += verdict != IR_UNDECIDED;

  for (int point = 0; point < 9 * 9 * 9; point++) {
    int64_t value = 0;
    go_to_point(t, point);
    if (!value_at(t, given, &value) || !value) continue;
    if (verdict != IR_UNDECIDED && value_at(t, question, &value) && value != (verdict == IR_ALWAYS))
      fail_msg("trial %d, point %d: given %s, %s is not %d", t->number, point, pnt_expr_spell(ctx, given),
               pnt_expr_spell(ctx, question), verdict);
    if (!value_at(t, integer, &value)) continue;
    int64_t capped = integer->type->kind == IR_U64 && value < 0 ? INT64_MAX : value;
    if (capped < range.low || capped > range.high || !sum_is_right(t, &exact, value, UINT64_MAX) ||
        !sum_is_right(t, &wrapping, value, UINT64_MAX >> (64 - 8 * pnt_type_bytes(integer->type))))
      fail_msg("trial %d, point %d: given %s, %s is %ld, in [%ld, %ld]", t->number, point, pnt_expr_spell(ctx, given),
               pnt_expr_spell(ctx, integer), (long)value, (long)range.low, (long)range.high);
  }
}

static void run(void (*work)(pnt_ctx *, void *), void *data) {
  pnt_ctx ctx = {0};
  assert_ok(pnt_ctx_run(&ctx, work, data));
  pnt_ctx_clear(&ctx);
}

static void claims_hold_everywhere(void **state) {
  (void)state;
  trial t = {.seed = 1};
  for (; t.number < TRIALS; t.number++) run(run_trial, &t);
  assert_true(t.decided > TRIALS / 10);
}

static ir_expr *int_var(pnt_ctx *ctx, const char *name) {
  return pnt_expr_var(ctx, pnt_var_new(ctx, name, pnt_type_scalar(IR_I32), (pnt_loc){0}));
}

static void decide_guards(pnt_ctx *ctx, void *data) {
  (void)data;
  ir_expr *start = int_var(ctx, "start"), *tile = int_var(ctx, "tile"), *rows = int_var(ctx, "rows"),
          *y = int_var(ctx, "y");
  ir_block body = {0};
  ir_expr *row = pnt_block_let(ctx, &body, "row", pnt_expr_binary(ctx, IR_ADD, start, y));
  ir_expr *guard = pnt_expr_binary(ctx, IR_LT, row, rows);
  pnt_facts facts = {.ctx = ctx};
  pnt_facts_enter(&facts, pnt_stmt_for(ctx, y->var, pnt_expr_int(ctx, 0), tile, pnt_expr_int(ctx, 1), body));
  assert_int_equal(pnt_facts_decide(&facts, guard), IR_UNDECIDED);
  int mark = pnt_facts_mark(&facts);
  pnt_facts_assume(&facts, pnt_expr_binary(ctx, IR_LE, tile, pnt_expr_binary(ctx, IR_SUB, rows, start)), true);
  assert_int_equal(pnt_facts_decide(&facts, guard), IR_ALWAYS);
  pnt_facts_restore(&facts, mark);
  assert_int_equal(pnt_facts_decide(&facts, guard), IR_UNDECIDED);
  rows->var->is_assigned = true;
  pnt_facts_assume(&facts, guard, true);
  assert_int_equal(pnt_facts_decide(&facts, guard), IR_UNDECIDED);
}

static void a_full_tile_needs_no_guard(void **state) { run(decide_guards, state); }

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(claims_hold_everywhere),
                                     cmocka_unit_test(a_full_tile_needs_no_guard)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
