/* Bank conflicts through the public API. The expected figures are worked out by hand for 32 banks of 4 bytes. */
#include "support.h"

#include <stdio.h>

typedef struct report {
  char text[256];
} report;

static void note(const pnt_conflict_info *conflict, void *user) {
  report *r = user;
  size_t used = strlen(r->text);
  snprintf(r->text + used, sizeof r->text - used, "%s%s %c%d %u+%u", used ? ", " : "", conflict->array,
           conflict->is_write ? 'w' : 'r', conflict->line, conflict->ways, conflict->padding);
}

/* `team` starts on line 1. `expected` lists "ARRAY r|wLINE WAYS+PADDING". */
static void expect_on(const char *device, const char *team, const char *expected) {
  char source[1024];
  snprintf(source, sizeof source,
           "const int order[4] = {0, 32, 64, 96};"
           "@kernel void k(int n, int unset, const int *in, float *out) { for (int b = 0; b < 4; ++b; @outer) { %s } }",
           team);
  for (pnt_specialize mode = PNT_SPECIALIZE_ALWAYS; mode <= PNT_SPECIALIZE_NEVER; mode++) {
    subject s = subject_built(device, source, mode);
    report found = {""};
    s.options.scratch[0].per_team = 8192;
    assert_ok(PLAN(&s, 32));
    assert_ok(pnt_plan_conflicts(s.plan, 0, note, &found));
    assert_string_equal(found.text, expected);
    subject_free(&s);
  }
}

static void expect(const char *team, const char *expected) { expect_on("arch:sm_90", team, expected); }

#define X "for (int x = 0; x < n; ++x; @inner) "
#define YX "for (int y = 0; y < n; ++y; @inner) " X
#define TRANSPOSE "\n" YX "t[y][x] = in[y * n + x];\n" YX "out[y * n + x] = t[x][y];"

static void columns_conflict_until_padded(void **state) {
  (void)state;
  expect("@shared float t[32][32];" TRANSPOSE, "t r3 32+1");
  expect("@shared float t[32][33];" TRANSPOSE, "");
  expect("@shared float t[n][n + 2];" TRANSPOSE, "t r3 2+1");
  expect_on("arch:gfx90a", "@shared float t[n][n];" TRANSPOSE, "t r3 32+1");
}

static void widths_count(void **state) {
  (void)state;
  expect("@shared double t[32][32];" TRANSPOSE, "t r3 16+1");
  expect("@shared double t[32][33];" TRANSPOSE, "");
  expect("@shared char t[32][32];" TRANSPOSE, "t r3 8+4");
  expect("@shared struct { float a, b; } t[32];\n" X "t[x].b = 1;\n" X "out[x] = t[0].b;", "t w2 2+0");
}

static void only_level_0_of_a_gpu_has_banks(void **state) {
  (void)state;
  expect("@shared(1) float t[32][32];" TRANSPOSE, "");
  expect_on("cpu", "@shared float t[32][32];" TRANSPOSE, "");
}

static void guards_and_broadcasts_are_honoured(void **state) {
  (void)state;
  expect("@shared float t[32][32];\n" X "if (x < 4) t[x][0] = 1;\n" X "out[x] = t[0][0];", "t w2 4+1");
  expect("@shared float t[32][32];\n" X "{ if (x > 0) continue; t[x][0] = 1; }\n" X "out[x] = x == 3 ? t[x][0] : 0;",
         "");
}

static void data_is_unknown_but_tables_are_not(void **state) {
  (void)state;
  expect("@shared int t[999];\n" X "atomicAdd(&t[in[x]], 1);\n" X "out[x] = t[x * unset];", "t w2 0+0, t r3 0+0");
  expect("@shared int t[999];\n" X "t[order[x % 4]] = 1;\n" X "{ int i = x; if (in[x]) i *= 2; out[x] = t[i]; }",
         "t w2 4+0, t r3 0+0");
  expect("@shared int t[999];\n" X "if (in[x]) t[x] = 1;\n" X "for (int i = 0; i < in[x]; ++i) out[x] += t[x + i];",
         "");
}

static void loops_pointers_and_exclusives_are_followed(void **state) {
  (void)state;
  expect("@shared float t[256]; for (int s = 1; s < 256; s *= 2)\n"
         "for (int x = 0; x < 128; ++x; @inner) if (2 * s * x < 256) t[2 * s * x] = out[x];\n" X "out[x] = t[0];",
         "t w2 8+0");
  expect("@shared float t[999]; @exclusive int at;" X "at = 2 * x;\n" X "t[at] = 1;\n" X
         "{ float *p = t + 4 * x; out[x] = p[1]; }",
         "t w2 2+0, t r3 4+0");
  expect("extern @shared float raw[];\n" X "raw[32 * x] = 1;\n" X "out[x] = raw[x];", "team arena w2 32+0");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(columns_conflict_until_padded),
                                     cmocka_unit_test(widths_count),
                                     cmocka_unit_test(only_level_0_of_a_gpu_has_banks),
                                     cmocka_unit_test(guards_and_broadcasts_are_honoured),
                                     cmocka_unit_test(data_is_unknown_but_tables_are_not),
                                     cmocka_unit_test(loops_pointers_and_exclusives_are_followed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
