/* Programs that are saved to bundles and loaded from them. tests/bundles has what needs a process of its own. */
#include "spies.h"
#include "support.h"

static const pnt_build_options never = {.never_compile = true};

static pnt_program *from_source(pnt_device *owner, const char *source) {
  pnt_program *program = NULL;
  OK(pnt_program_from_string(owner, source, NULL, &program));
  return kept_program(program);
}

static pnt_kernel *kernel_of(pnt_program *program, const char *name) {
  pnt_kernel *kernel = NULL;
  OK(pnt_program_kernel(program, name, &kernel));
  return kernel;
}

static pnt_program *through_bundle(pnt_program *program, pnt_device *owner, const pnt_build_options *options) {
  char *bytes = NULL;
  size_t size = 0;
  OK(pnt_program_bundle(program, &bytes, &size));
  pnt_status status = pnt_program_from_bundle(owner, bytes, size, options, &program);
  memset(bytes, 0, size);
  pnt_text_free(bytes);
  OK(status);
  return kept_program(program);
}

/* The number of teams is left unknown. */
static pnt_program *with_mirrors(int first, int last) {
  pnt_program *program = from_source(device, shared_kernels);
  for (int size = first; size <= last; ++size)
    OK(pnt_kernel_prepare(kernel_of(program, "mirror"), NULL, (pnt_arg[3]){[1] = pnt_arg_int(size)}, 3));
  return program;
}

static pnt_status mirror(pnt_program *program, int size) {
  pnt_buffer *out = new_ints(device, 2, 0);
  pnt_status status = PNT_LAUNCH(kernel_of(program, "mirror"), NULL, 2, size, out);
  assert_int_equal(int_at(out, 1), status == PNT_OK ? mirror_result(1, size) : 0);
  return status;
}

static bool is_specialized(pnt_program *program, int size) {
  pnt_plan *plan = NULL;
  OK(pnt_kernel_plan(kernel_of(program, "mirror"), NULL, (pnt_arg[3]){pnt_arg_int(2), pnt_arg_int(size)}, 3, &plan));
  bool specialized = pnt_plan_launch(plan, 0)->specialized;
  pnt_plan_free(plan);
  return specialized;
}

static void take_away_compiler_and_cache(void) {
  set_env("PANTILE_CC", temporary("absent"));
  set_env("PANTILE_CACHE_DIR", write_temporary("a file", ""));
}

TEST(a_bundle_needs_no_compiler_and_no_cache) {
  pnt_program *program = NULL;
  OK(pnt_program_save(with_mirrors(5, 6), temporary("saved")));
  take_away_compiler_and_cache();
  long processes = spies.processes;
  OK(pnt_program_from_file(device, temporary("saved"), NULL, &program));
  OK(mirror(kept_program(program), 5));
  OK(mirror(program, 6));
  assert_int_equal(spies.processes, processes);
  assert_string_equal(logged(), "");
  if (on_cpu()) FAILS(mirror(program, 7), PNT_ERROR_UNAVAILABLE, "saved lacks", "size=7", "cannot be built", "absent");
}

TEST(a_missing_variant_is_built_unless_that_is_forbidden) {
  pnt_program *made = with_mirrors(5, 6), *strict = through_bundle(made, device, &never);
  FAILS(mirror(strict, 7), PNT_ERROR_UNAVAILABLE, "lacks the variant of kernel 'mirror' for size=7", "size=5", "size=6",
        "never to compile");
  FAILS(pnt_kernel_prepare(kernel_of(strict, "add"), NULL, NULL, 0), PNT_ERROR_UNAVAILABLE, "none of that kernel");
  OK(mirror(strict, 5));

  pnt_program *loose = through_bundle(made, device, NULL);
  OK(mirror(loose, 7));
  assert_non_null(strstr(logged(), "so it was built"));
  FAILS(mirror(strict, 7), PNT_ERROR_UNAVAILABLE, "size=7"); /* although the cache has it now */
  pnt_program *grown = through_bundle(loose, device, &never);
  for (int size = 5; size <= 7; ++size) OK(mirror(grown, size));

  FAILS(PNT_LAUNCH(kernel_from(device, "@kernel void k() { for (int b = 0; b < 1; ++b; @outer) {} }", &never), NULL),
        PNT_ERROR_UNAVAILABLE, "not from a bundle");
}

TEST(the_general_variant_serves_the_other_shapes) {
  pnt_program *made = with_mirrors(5, 5);
  OK(pnt_kernel_prepare(kernel_of(made, "mirror"), NULL, NULL, 0));
  OK(pnt_kernel_prepare(kernel_of(made, "staircase"), NULL, NULL, 0));
  pnt_program *program = through_bundle(made, device, NULL);
  for (int size = 20; size >= 5; --size) {
    OK(mirror(program, size));
    assert_int_equal(is_specialized(program, size), size == 5);
  }
  pnt_buffer *out = new_ints(device, 12, 0);
  OK(PNT_LAUNCH(kernel_of(program, "staircase"), NULL, 12, out));
  assert_true(int_at(out, 0) == 12 && int_at(out, 11) == 1);
  assert_string_equal(logged(), "");

  pnt_build_options options = {.never_compile = true, .specialize = PNT_SPECIALIZE_NEVER};
  program = through_bundle(made, device, &options);
  OK(mirror(program, 5));
  assert_false(is_specialized(program, 5));
  options.specialize = PNT_SPECIALIZE_ALWAYS;
  FAILS(mirror(through_bundle(made, device, &options), 6), PNT_ERROR_UNAVAILABLE, "size=6", "any sizes");
}

/* The planner picks the tile, and a GPU's block, by the size of the problem and of the device. */
TEST(a_variant_serves_problems_of_any_size) {
  /* clang-format off */
  static const char source[] = SOURCE(
    @kernel void count(int n, int *out) {
      for (int i = 0; i < n; ++i; @tile(auto, @outer, @inner)) out[i] = i;
    });
  /* clang-format on */
  pnt_device *wide = open_device(on_cpu() ? ",workers=4" : device_name);
  pnt_buffer *out = new_ints(wide, 70000, 0);
  for (int is_known = 0; is_known < 2; ++is_known) {
    pnt_program *made = from_source(wide, source);
    OK(pnt_kernel_prepare(kernel_of(made, NULL), NULL, (pnt_arg[2]){is_known ? pnt_arg_int(300) : (pnt_arg){0}}, 2));
    pnt_kernel *kernel = kernel_of(through_bundle(made, wide, &never), NULL);
    for (int n = 70; n <= 70000; n *= 10) {
      OK(pnt_buffer_fill(out, n - 1, 1, &(int){0}, NULL));
      OK(PNT_LAUNCH(kernel, NULL, n, out));
      assert_int_equal(int_at(out, n - 1), n - 1);
    }
  }
}

TEST(one_bundle_serves_several_devices) {
  pnt_device *checker = open_device("check");
  pnt_buffer *out = new_ints(checker, 2, 0);
  pnt_program *made = with_mirrors(5, 5);
  FAILS(PNT_LAUNCH(kernel_of(through_bundle(made, checker, &never), "mirror"), NULL, 2, 5, out), PNT_ERROR_UNAVAILABLE,
        "built for another processor", "this is check");
  pnt_program *both = through_bundle(made, checker, NULL);
  OK(PNT_LAUNCH(kernel_of(both, "mirror"), NULL, 2, 5, out));

  take_away_compiler_and_cache();
  OK(mirror(through_bundle(both, device, &never), 5));
  pnt_kernel *checked = kernel_of(through_bundle(both, checker, &never), "mirror");
  OK(PNT_LAUNCH(checked, NULL, 2, 9, out));
  assert_int_equal(int_at(out, 1), mirror_result(1, 9));
  FAILS(PNT_LAUNCH(checked, NULL, 3, 9, out), PNT_ERROR_FINDINGS, "out[team] = sum;");
}

/* The instances are made on demand, and here in another order than when they were built. */
TEST(a_bundle_holds_instances_of_cuda_templates) {
  /* clang-format off */
  static const char source[] = SOURCE(
    struct pair { int a, b; };
    __constant__ int steps[] = {1, 10};
    template <int N> __device__ pair times(int x) { pair p = {N * x, steps[x % 2]}; return p; }
    template <int N> __global__ void reverse(int *x) {
      extern __shared__ int staged[];
      pair kept = times<N>(threadIdx.x);
      staged[threadIdx.x] = kept.a;
      __syncthreads();
      x[blockIdx.x * blockDim.x + threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x] + kept.b + warpSize;
    });
  /* clang-format on */
  pnt_program *made = NULL;
  OK(pnt_program_from_string(device, source, &(pnt_build_options){.warp = 64}, &made));
  pnt_launch_options launch = {.block = {8}, .scratch[0].per_team = 64};
  OK(pnt_kernel_prepare(kernel_of(kept_program(made), "reverse<2>"), &launch, (pnt_arg[1]){0}, 1));
  OK(pnt_kernel_prepare(kernel_of(made, "reverse<3>"), NULL, NULL, 0));

  pnt_program *program = through_bundle(made, device, &never);
  pnt_buffer *x = new_ints(device, 32, 0);
  launch.grid[0] = 2;
  OK(PNT_LAUNCH(kernel_of(program, "reverse<1 + 2>"), &launch, x));
  assert_int_equal(int_at(x, 8), 3 * 7 + 1 + 64);
  OK(PNT_LAUNCH(kernel_of(program, "reverse<2>"), &launch, x));
  assert_int_equal(int_at(x, 9), 2 * 6 + 10 + 64);
  FAILS(PNT_LAUNCH(kernel_of(program, "reverse<4>"), &launch, x), PNT_ERROR_UNAVAILABLE, "reverse<4>", "none of that");
  launch.block[0] = 16;
  OK(PNT_LAUNCH(kernel_of(program, "reverse<3>"), &launch, x));
  assert_int_equal(int_at(x, 16), 3 * 15 + 1 + 64);
  FAILS(PNT_LAUNCH(kernel_of(program, "reverse<2>"), &launch, x), PNT_ERROR_UNAVAILABLE, "=16", "it has those for");
}

TEST(options_must_agree_with_the_bundle) {
  const pnt_build_options made_with = {.defines = (const char *[]){"A=1", "B", NULL}, .no_fma = true};
  pnt_program *program = NULL;
  OK(pnt_program_from_string(device, shared_kernels, &made_with, &program));
  const char *path = temporary("x.bundle");
  OK(pnt_program_save(kept_program(program), path));
  through_bundle(through_bundle(program, device, NULL), device, &made_with);
  const pnt_build_options wrong[] = {{.defines = (const char *[]){"A=2", "B", NULL}},
                                     {.includes = (const char *[]){"x.h", NULL}},
                                     {.disable_passes = "all"},
                                     {.fast_math = true},
                                     {.warp = 64}};
  const char *const words[] = {"'A=1' 'B'", "x.h", "passes", "fast_math", "warp"};
  for (size_t i = 0; i < COUNT(wrong); ++i)
    FAILS(pnt_program_from_file(device, path, &wrong[i], &program), PNT_ERROR_ARGUMENT, "x.bundle", words[i]);
  assert_null(program);
}

TEST(wrong_calls_are_refused) {
  pnt_program *program = from_source(device, shared_kernels), *other = program;
  size_t size = 0;
  FAILS(pnt_program_bundle(program, NULL, &size), PNT_ERROR_ARGUMENT, "'bytes' is NULL");
  FAILS(pnt_program_save(program, temporary("no/folder")), PNT_ERROR_FILE, "no/folder");
  FAILS(pnt_program_save(program, temporary("")), PNT_ERROR_FILE, "cannot write");
  FAILS(pnt_program_from_bundle(device, NULL, 0, NULL, &other), PNT_ERROR_ARGUMENT, "'bytes' is NULL");
  FAILS(pnt_program_from_bundle(device, shared_kernels, 100, NULL, &other), PNT_ERROR_FILE, "does not start as");
  FAILS(pnt_program_from_file(device, write_temporary("empty.bundle", ""), NULL, &other), PNT_ERROR_FILE, "cut short");
  assert_null(other);
}

GROUP(bundles, CASE(a_bundle_needs_no_compiler_and_no_cache), CASE(a_missing_variant_is_built_unless_that_is_forbidden),
      CASE(the_general_variant_serves_the_other_shapes), CASE(a_variant_serves_problems_of_any_size),
      CASE(one_bundle_serves_several_devices), CASE(a_bundle_holds_instances_of_cuda_templates),
      CASE(options_must_agree_with_the_bundle), CASE(wrong_calls_are_refused))
