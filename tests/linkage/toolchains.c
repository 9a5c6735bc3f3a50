/* The real NVRTC and hiprtc, on hand-written text: options take effect, and what they cannot build is refused. */
#include "listing.h"

#include <stdlib.h>
#include <string.h>

static const char text[] = "extern \"C\" __global__ void test(float *p) { p[0] = p[1] * p[2] + p[3]; }";

static const char *known_arch(int which) {
  static const char *const nvidia[] = {"sm_90a", "sm_80"}, *const amd[] = {"gfx90a:sramecc+:xnack-", "gfx1030"};
  return (backend == &pnt_backend_cuda ? nvidia : amd)[which];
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

static void a_binary_is_an_elf_file(void **state) {
  (void)state;
  pnt_blob binary;
  assert_ok(toolchain->compile(&(pnt_compile_job){.text = text, .arch = known_arch(1)}, &binary));
  assert_memory_equal(binary.bytes, "\177ELF", 4);
  free(binary.bytes);
}

static void no_fma_holds_with_and_without_fast_maths(void **state) {
  (void)state;
  for (int options = 0; options < 4; options++) {
    pnt_compile_job job = {.text = text, .arch = known_arch(0), .no_fma = options & 1, .fast_math = options & 2};
    char *listing = listing_of(job);
    expect_line(listing, "fma\\.rn|v_fma", !job.no_fma);
    free(listing);
  }
}

static void division_is_exact_but_for_fast_maths(void **state) {
  (void)state;
  const char *division = "extern \"C\" __global__ void test(float *p) { p[0] /= p[1]; }";
  for (int fast_math = 0; fast_math < 2; fast_math++) {
    char *listing = listing_of((pnt_compile_job){.text = division, .arch = known_arch(0), .fast_math = fast_math});
    expect_line(listing, "div\\.rn|v_div_fixup", !fast_math);
    free(listing);
  }
}

static void a_newer_card_gets_ptx(void **state) {
  (void)state;
  pnt_blob ptx;
  assert_ok(toolchain->compile(&(pnt_compile_job){.text = text, .arch = "sm_990"}, &ptx));
  assert_int_equal(strlen(ptx.bytes), ptx.size);
  expect_line(ptx.bytes, "^\\.target sm_", true);
  free(ptx.bytes);
}

int main(int argc, char **argv) {
  const struct CMUnitTest both[] = {cmocka_unit_test(a_binary_is_an_elf_file),
                                    cmocka_unit_test(no_fma_holds_with_and_without_fast_maths),
                                    cmocka_unit_test(division_is_exact_but_for_fast_maths),
                                    cmocka_unit_test(the_identity_tells_architectures_apart),
                                    cmocka_unit_test(unknown_architectures_are_refused),
                                    cmocka_unit_test(rejected_text_gives_the_compilers_words)};
  const struct CMUnitTest cuda[] = {cmocka_unit_test(a_newer_card_gets_ptx)};
  rig_choose(argc, argv);
  int failed = cmocka_run_group_tests(both, NULL, NULL);
  return failed + (backend == &pnt_backend_cuda ? cmocka_run_group_tests(cuda, NULL, NULL) : 0);
}
