/* The real NVRTC and hiprtc, on hand-written text: options take effect, and what they cannot build is refused. */
#include "backends/rig.h"

#include <stdlib.h>
#include <string.h>

static const char text[] = "extern \"C\" __global__ void test(float *p) { p[0] = p[1] * p[2] + p[3]; p[4] /= p[5]; }";

static pnt_blob build(pnt_compile_job job) {
  pnt_blob binary;
  job.text = text;
  assert_ok(toolchain->compile(&job, &binary));
  return binary;
}

static const char *known_arch(int which) {
  static const char *const nvidia[] = {"sm_90a", "sm_80"}, *const amd[] = {"gfx90a:sramecc+:xnack-", "gfx1030"};
  return (backend == &pnt_backend_cuda ? nvidia : amd)[which];
}

static void each_option_gives_another_elf_file(void **state) {
  (void)state;
  const char *arch = known_arch(0);
  pnt_blob binaries[] = {build((pnt_compile_job){.arch = arch}), build((pnt_compile_job){.arch = known_arch(1)}),
                         build((pnt_compile_job){.arch = arch, .no_fma = true}),
                         build((pnt_compile_job){.arch = arch, .fast_math = true})};
  enum { COUNT = sizeof binaries / sizeof *binaries };
  for (int i = 0; i < COUNT; i++) {
    assert_memory_equal(binaries[i].bytes, "\177ELF", 4);
    for (int j = 0; j < i; j++)
      assert_true(binaries[i].size != binaries[j].size ||
                  memcmp(binaries[i].bytes, binaries[j].bytes, binaries[i].size) != 0);
  }
  for (int i = 0; i < COUNT; i++) free(binaries[i].bytes);
}

static void the_identity_tells_architectures_apart(void **state) {
  (void)state;
  char *identities[2];
  for (int i = 0; i < 2; i++) assert_ok(toolchain->identify(known_arch(i), &identities[i]));
  assert_string_not_equal(identities[0], identities[1]);
  for (int i = 0; i < 2; i++) free(identities[i]);
}

static void unknown_architectures_are_refused(void **state) {
  (void)state;
  static const char *const archs[] = {
      "",        "gfx",        "gfx9999", "gfx90a:bogus+", "gfx90a:xnack", "gfx1030:xnack+",
      "gfx90a:", "gfx90a -O0", "sm_",     "sm_20",         "sm_90x",       "compute_90"};
  for (size_t i = 0; i < sizeof archs / sizeof *archs; i++) {
    pnt_blob binary;
    assert_fails(toolchain->compile(&(pnt_compile_job){.text = text, .arch = archs[i]}, &binary), PNT_ERROR_UNAVAILABLE,
                 archs[i]);
  }
}

static void rejected_text_gives_the_compilers_words(void **state) {
  (void)state;
  pnt_blob binary;
  pnt_compile_job job = {.text = "__global__ void test() { never_declared = 1; }", .arch = known_arch(0)};
  assert_fails(toolchain->compile(&job, &binary), PNT_ERROR_INTERNAL, "never_declared");
}

static void expect_ptx(pnt_compile_job job, const char *present, const char *absent) {
  pnt_blob ptx = build(job);
  assert_int_equal(strlen(ptx.bytes), ptx.size);
  assert_non_null(strstr(ptx.bytes, present));
  assert_null(strstr(ptx.bytes, absent));
  free(ptx.bytes);
}

static void ptx_shows_the_options(void **state) {
  (void)state;
  expect_ptx((pnt_compile_job){.arch = "sm_90", .want_ptx = true}, "fma.rn", "approx");
  expect_ptx((pnt_compile_job){.arch = "sm_90", .want_ptx = true, .no_fma = true}, "div.rn", "fma");
  expect_ptx((pnt_compile_job){.arch = "sm_90", .want_ptx = true, .no_fma = true, .fast_math = true}, "approx", "fma");
}

static void a_newer_card_gets_ptx(void **state) {
  (void)state;
  expect_ptx((pnt_compile_job){.arch = "sm_990"}, ".target sm_", "sm_990");
}

static void fast_maths_does_not_bring_fma_back(void **state) {
  (void)state;
  pnt_blob plain = build((pnt_compile_job){.arch = "gfx90a", .no_fma = true});
  pnt_blob fast = build((pnt_compile_job){.arch = "gfx90a", .no_fma = true, .fast_math = true});
  assert_int_equal(plain.size, fast.size);
  assert_memory_equal(plain.bytes, fast.bytes, plain.size);
  free(plain.bytes);
  free(fast.bytes);
}

int main(int argc, char **argv) {
  const struct CMUnitTest both[] = {
      cmocka_unit_test(each_option_gives_another_elf_file), cmocka_unit_test(the_identity_tells_architectures_apart),
      cmocka_unit_test(unknown_architectures_are_refused), cmocka_unit_test(rejected_text_gives_the_compilers_words)};
  const struct CMUnitTest cuda[] = {cmocka_unit_test(ptx_shows_the_options), cmocka_unit_test(a_newer_card_gets_ptx)};
  const struct CMUnitTest hip[] = {cmocka_unit_test(fast_maths_does_not_bring_fma_back)};
  rig_choose(argc, argv);
  return cmocka_run_group_tests(both, NULL, NULL) + (backend == &pnt_backend_cuda
                                                         ? cmocka_run_group_tests(cuda, NULL, NULL)
                                                         : cmocka_run_group_tests(hip, NULL, NULL));
}
