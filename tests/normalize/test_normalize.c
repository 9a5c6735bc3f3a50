/* The shape of the pure form, on which later analyses depend, and the errors of inlining. That it computes the right
 * values is the language suite's business. */
#include "base/text.h"
#include "front/front.h"
#include "ir/walk.h"
#include "passes/normalize.h"

#include <string.h>

#include <cmocka.h>

static pnt_ctx context;

typedef struct job {
  const char *text;
  ir_function *pure;
} job;

static void normalize_last_kernel(pnt_ctx *ctx, void *data) {
  job *j = data;
  const ir_unit *unit = pnt_front_read(ctx, &(pnt_front_input){.path = "k.okl", .text = j->text}).unit;
  for (int i = 0; i < unit->functions.count; ++i)
    if (unit->functions.items[i]->is_kernel) j->pure = pnt_normalize(ctx, unit->functions.items[i]);
  pnt_ir_verify(ctx, &j->pure->body, &j->pure->params, IR_FORM_PURE, "normalize");
}

/* The helpers start on line 1. */
static job make_job(const char *helpers, const char *marks, const char *thread) {
  context.error_count = 0;
  context.errors = NULL;
  return (job){.text = pnt_format(&context,
                                  "%s\n@kernel void k(int n, int *o) { for (int b = 0; b < n; ++b; @outer) {"
                                  " @shared int s[n][n]; int r = 0; for (int t = 0; t < n; ++t; @inner %s) {\n%s } } }",
                                  helpers, marks, thread)};
}

static bool find_nest(ir_stmt *stmt, void *data) {
  if (stmt->kind == IR_FOR && stmt->marks->parallel == IR_INNER) *(ir_stmt **)data = stmt;
  return true;
}

static const ir_stmt *nest_of(const char *helpers, const char *marks, const char *thread) {
  job j = make_job(helpers, marks, thread);
  if (pnt_ctx_run(&context, normalize_last_kernel, &j) != PNT_OK) fail_msg("%s", pnt_last_error());
  ir_stmt *nest = NULL;
  pnt_block_visit(&j.pure->body, find_nest, &nest);
  return nest;
}

/* A letter for each statement, and children in braces. */
static void put_shape(pnt_text *out, const ir_block *block) {
  static const char letters[IR_CASE + 1] = {
      [IR_DECLARE] = 'd', [IR_ASSIGN] = 'a', [IR_EVAL] = 'e',     [IR_BLOCK] = 'B',
      [IR_IF] = 'I',      [IR_LOOP] = 'W',   [IR_FOR] = 'F',      [IR_BREAK] = 'b',
      [IR_GOTO] = 'g',    [IR_LABEL] = 'l',  [IR_CONTINUE] = 'c', [IR_ACCUMULATE] = '+'};
  for (int i = 0; i < block->count; ++i) {
    const ir_stmt *stmt = block->items[i];
    pnt_text_append(out, &letters[stmt->kind], 1);
    const ir_block *children[] = {&stmt->body, &stmt->other};
    for (int c = 0; c < 2 && children[c]->count > 0; ++c) {
      pnt_text_put(out, "{");
      put_shape(out, children[c]);
      pnt_text_put(out, "}");
    }
  }
}

static bool refuse_address(ir_expr *expr, void *data) {
  if (expr->kind == IR_VAR && expr->var->is_addressed)
    fail_msg("%s is addressed in: %s", expr->var->name, (char *)data);
  return true;
}

static void the_output_is_plain(void **state) {
  (void)state;
  static const char *const rows[][3] = {
      {"int lo(int a, int b) { if (a < b) return a; return b; }", "o[t] = lo(lo(t, n - 1), 4);", "a"},
      {"int f(int v) { switch (v) { case 1: case 2: return 5; default: return 6; } }", "o[t] = f(t);", "a"},
      {"void swap(int &a, int &b) { int c = a; a = b; b = c; }", "int x = t, y = 1; swap(x, y);", "dddaa"},
      {"void set(int *p, int i) { p[i + 1] = 1; }", "int a[4]; set(a, 2); set(a + 1, 0);", "daa"},
      {"void set(int m, int a[][m], int y) { a[y][1] = 1; }", "set(n, s, t);", "da"},
      {"void f(int *p, int v) { if (v) return; *p = 1; }", "f(o, t);", "I{a}"},
      {"int f(int *p) { for (int i = 0; i < 9; ++i) if (p[i]) return i; return 0; }", "o[t] = f(o);",
       "ddF{I{aab}}I{a}a"},
      {"", "if (t > 2) continue; o[t] = 1; if (b) continue; o[t] = 2;", "I{aI{a}}"},
      {"", "switch (t) { case 0: o[0] = 1; break; default: o[1] = 2; break; case 2: o[2] = 3; }", "I{a}{I{a}{a}}"},
      {"", "do { o[t] = 1; } while (0);", "a"},
      {"", "int x, y; x = t; y = x; o[t] = y;", "dda"},
      {"", "int old = atomicAdd(o, 1); o[old++] += 1;", "ddaa"},
      {"", "int i; for (i = n; 0 < i; i = i - 2) o[i]++; for (i = 0; i != n; i++) o[i]++;", "F{a}F{a}"},
      {"", "int i = 0; while (i <= n) { o[i] = 0; i += t + 1; }", "F{a}"},
      {"", "int v = 0; for (int j = o[t]; j < o[t + 1]; ++j) v += j;", "dB{dF{a}}"},
      {"", "for (int w = n; w > 0; w >>= 1) o[w] = 0;", "dW{a}{a}"},
      {"int f(int v) { again: if (--v > 0) goto again; return v; }", "if (t) continue; o[t] = f(t);", "I{ddlaI{g}aa}"},
  };
  for (int i = 0; i < PNT_COUNT(rows); ++i) {
    const ir_stmt *nest = nest_of(rows[i][0], "", rows[i][1]);
    pnt_text shape = {.ctx = &context};
    put_shape(&shape, &nest->body);
    if (!shape.chars || strcmp(shape.chars, rows[i][2]) != 0)
      fail_msg("%s is not %s:\n%s", shape.chars ? shape.chars : "", rows[i][2], pnt_ir_dump(&context, &nest->body));
    pnt_block_visit_exprs(&nest->body, refuse_address, (void *)rows[i][1]);
  }
}

static const char *const larger = "int larger(int a, int b) { return a > b ? a : b; }";

static void a_reduction_accumulates(void **state) {
  (void)state;
  const ir_stmt *nest = nest_of(larger, "@reduce(larger, r)", "r = larger(r, t); r = larger(o[t], r);");
  pnt_text shape = {.ctx = &context};
  put_shape(&shape, &nest->body);
  put_shape(&shape, &nest->marks->reductions.items[0].combine);
  assert_string_equal(shape.chars, "++a");
}

static void assert_error(const char *helpers, const char *marks, const char *thread, const char *part) {
  job j = make_job(helpers, marks, thread);
  assert_int_equal(pnt_ctx_run(&context, normalize_last_kernel, &j), PNT_ERROR_SOURCE);
  if (!strstr(pnt_last_error(), part)) fail_msg("expected\n%s\nin\n%.600s", part, pnt_last_error());
}

/* f0 ... f`count`, each of which calls the one before as `format` says. */
static const char *chain_of_helpers(const char *format, int count) {
  pnt_text text = {.ctx = &context};
  pnt_text_put(&text, "int f0(int v) { return v * 3 + 1; }\n");
  for (int i = 1; i <= count; ++i) {
    pnt_text_printf(&text, "int f%d(int v) { return ", i);
    for (const char *p = format; *p; ++p) {
      if (*p == 'F') pnt_text_printf(&text, "f%d", i - 1);
      else pnt_text_append(&text, p, 1);
    }
    pnt_text_put(&text, "; }\n");
  }
  return text.chars;
}

static void what_cannot_be_inlined_is_an_error(void **state) {
  (void)state;
  assert_error("int g(int); int f(int v) { return g(v); } int g(int v) { return f(v); }", "", "o[t] = f(t);",
               "k.okl:1:65: error: cannot inline 'f': this call is recursive");
  assert_error("int f(int);", "", "o[t] = f(t);", "k.okl:3:8: error: ");
  assert_error(larger, "@reduce(larger, r)", "r = larger(r, t); o[t] = r;", "k.okl:3:26: error: 'r' is being reduced");
  assert_error(chain_of_helpers("F(v) + F(v + 1)", 60), "", "o[t] = f60(t);", "too large");
  assert_error(chain_of_helpers("F(F(v))", 60), "", "o[t] = f60(t);", "too large");
  assert_error(chain_of_helpers("F(v)", 5000), "", "o[t] = f5000(t);", "nested too deeply");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_output_is_plain), cmocka_unit_test(a_reduction_accumulates),
                                     cmocka_unit_test(what_cannot_be_inlined_is_an_error)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  pnt_ctx_clear(&context);
  return failed;
}
