/* CUDA and HIP source: choosing the language, naming kernels and templates, and the native build. */
#include "support.h"

#include <pthread.h>

static pnt_program *program_from(pnt_device *owner, const char *source, pnt_build_options options) {
  pnt_program *program = NULL;
  OK(pnt_program_from_string(owner, source, &options, &program));
  return kept_program(program);
}

static pnt_kernel *kernel_of(pnt_program *program, const char *name) {
  pnt_kernel *kernel = NULL;
  OK(pnt_program_kernel(program, name, &kernel));
  return kernel;
}

static void assert_listed(pnt_program *program, const char *expected) {
  char names[512] = "";
  for (size_t i = 0; i < pnt_program_kernel_count(program); ++i)
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s;", pnt_program_kernel_name(program, i));
  assert_string_equal(names, expected);
}

TEST(the_language_follows_the_name_the_text_or_the_option) {
  static const char plain[] = "__global__ void k() {}", hidden[] = "KERNEL void k() {}";
  const char *const *defines = (const char *[]){"KERNEL=__global__", NULL};
  pnt_program *program = NULL;
  assert_listed(program_from(device, plain, (pnt_build_options){0}), "k;");
  assert_listed(program_from(device, hidden, (pnt_build_options){.defines = defines, .name = "a.cuh"}), "k;");
  assert_listed(program_from(device, hidden, (pnt_build_options){.defines = defines, .language = PNT_LANGUAGE_CUDA}),
                "k;");
  assert_listed(program_from(device, "// no __global__ here\nint class(void);", (pnt_build_options){0}), "");
  FAILS(pnt_program_from_string(device, plain, &(pnt_build_options){.name = "a.okl"}, &program), PNT_ERROR_SOURCE,
        "unknown type '__global__'");
  FAILS(pnt_program_from_string(device, plain, &(pnt_build_options){.warp = 16}, &program), PNT_ERROR_ARGUMENT,
        "32 or 64");
}

TEST(macros_agree_with_the_warp) {
  static const char source[] =
      "#if __HIPCC__ && __HIP_PLATFORM_AMD__ && !defined(__CUDA_ARCH__) && !__has_builtin(x)\n"
      "#define WIDTH 64\n"
      "#elif __CUDACC__ && __CUDA_ARCH__ >= 700 && __cplusplus >= 201703L && !defined(__OKL__)\n"
      "#define WIDTH 32\n"
      "#endif\n"
      "static_assert(warpSize == WIDTH && WIDTH == EXPECTED, \"other warps\");\n"
      "__global__ void k(int *x) { *x = WIDTH; }";
  const char *const narrow[] = {"EXPECTED=32", NULL}, *const wide[] = {"EXPECTED=64", NULL};
  pnt_program *program = NULL;
  program_from(device, source, (pnt_build_options){.defines = narrow});
  program_from(device, source, (pnt_build_options){.defines = wide, .name = "a.hip", .warp = 64});
  FAILS(pnt_program_from_string(device, source, &(pnt_build_options){.defines = wide, .name = "a.hip"}, &program),
        PNT_ERROR_SOURCE, "a.hip:6:1: error: static assertion failed: other warps");
}

TEST(instances_that_the_host_names_are_listed) {
  pnt_program *program = program_from(
      device,
      "namespace ns { enum Mode { A, B }; struct P { int x; }; }\n"
      "template <class T, int N = 4> __global__ void k(T *x) {}\n"
      "template __global__ void k<short, 1>(short *);\n"
      "template __global__ void k(char *);\n"
      "namespace ns { template <Mode M, bool F> __global__ void m() {} }\n"
      "__global__ void twice(int *) {}\n"
      "__global__ void twice(const float *, unsigned) {}\n"
      "template <class T> __global__ void never(T) {}\n"
      "const int size = 1;\n"
      "template <class T> void run(T *p) { constexpr int size = 2 * sizeof(T); k<T, size><<<1, size>>>(p); }\n"
      "int main(int argc, char **argv) {\n"
      "  std::vector<double> host(4); double *d; ns::P *p{};\n"
      "  { const int size = 7; k<float, size><<<dim3(1, 2), 3>>>(nullptr); }\n"
      "  k<float, size><<<1, 1>>>(nullptr); run(d); k<unknown, 3><<<1, 1>>>(0);\n"
      "  hipLaunchKernelGGL(k, 1, 1, 0, 0, p);\n"
      "  ns::m<ns::B, (3 > 2)><<<1, 1>>>();\n"
      "}",
      (pnt_build_options){0});
  assert_listed(program, "k<short, 1>;k<char, 4>;k<double, 16>;k<float, 7>;k<float, 1>;k<ns::P, 4>;"
                         "ns::m<(ns::Mode)1, true>;twice(int *);twice(const float *, unsigned);");
  for (size_t i = 0; i < pnt_program_kernel_count(program); ++i)
    kernel_of(program, pnt_program_kernel_name(program, i));
  assert_ptr_equal(kernel_of(program, "m"), kernel_of(program, "ns::m<B,1>"));
  assert_ptr_equal(kernel_of(program, "k<int8_t>"), kernel_of(program, "k< char, 2 + 2 >"));
  assert_int_equal(pnt_kernel_param_count(kernel_of(program, "twice(const float*,unsigned)")), 2);

  pnt_kernel *kernel = NULL;
  FAILS(pnt_program_kernel(program, "k", &kernel), PNT_ERROR_ARGUMENT, "any of 6", "'k<float, 7>'");
  FAILS(pnt_program_kernel(program, "twice", &kernel), PNT_ERROR_ARGUMENT, "'twice(int *)'");
  FAILS(pnt_program_kernel(program, "never", &kernel), PNT_ERROR_ARGUMENT, "'never<...>'");
  FAILS(pnt_program_kernel(program, "k<3>", &kernel), PNT_ERROR_ARGUMENT, "must be a type");
  FAILS(pnt_program_kernel(program, "k<real>", &kernel), PNT_ERROR_ARGUMENT, "'real' is not declared");
  FAILS(pnt_program_kernel(program, "k<int", &kernel), PNT_ERROR_ARGUMENT, "expected '>'");
  char includes[4200];
  snprintf(includes, sizeof includes, "k<\n#include \"%s\"\n>", write_temporary("type.h", "int"));
  FAILS(pnt_program_kernel(program, includes, &kernel), PNT_ERROR_ARGUMENT, "is not known");
  FAILS(pnt_program_kernel(program, "main", &kernel), PNT_ERROR_ARGUMENT, "no kernel 'main'", "never<...>");
}

TEST(a_file_is_refused_only_if_no_kernel_can_be_used) {
  static const char source[] = "__global__ void bad(int *x) { asm(\"nop;\"); }\n"
                               "#ifdef GOOD\n__global__ void good(int *x) {}\n#endif";
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  FAILS(pnt_program_from_string(device, source, NULL, &program), PNT_ERROR_SOURCE, "1:31: error", "inline PTX");
  program = program_from(device, source, (pnt_build_options){.defines = (const char *[]){"GOOD", NULL}});
  FAILS(pnt_program_kernel(program, "bad", &kernel), PNT_ERROR_SOURCE, "1:31: error", "inline PTX");
  kernel_of(program, "good");
}

enum { ASKERS = 4, INSTANCES = 16 };

typedef struct asker {
  pthread_t thread;
  pnt_program *program;
  pnt_kernel *kernels[INSTANCES];
} asker;

static void *ask_for_instances(void *data) {
  asker *self = data;
  for (int i = 0; i < INSTANCES; ++i) {
    char name[32];
    snprintf(name, sizeof name, "fill<int, %d>", i);
    (void)pnt_program_kernel(self->program, name, &self->kernels[i]);
  }
  return NULL;
}

TEST(threads_share_the_instances_that_they_ask_for) {
  pnt_program *program = program_from(
      device, "template <class T, int N> __global__ void fill(T *x) { x[threadIdx.x] = N; }", (pnt_build_options){0});
  asker askers[ASKERS] = {0};
  for (int i = 0; i < ASKERS; ++i) {
    askers[i].program = program;
    assert_int_equal(pthread_create(&askers[i].thread, NULL, ask_for_instances, &askers[i]), 0);
  }
  for (int i = 0; i < ASKERS; ++i) pthread_join(askers[i].thread, NULL);
  for (int i = 1; i < ASKERS; ++i) assert_memory_equal(askers[i].kernels, askers[0].kernels, sizeof askers->kernels);
  pnt_buffer *out = new_ints(device, 2, 0);
  OK(PNT_LAUNCH(askers->kernels[INSTANCES - 1], &((pnt_launch_options){.grid = {1}, .block = {2}}), out));
  assert_int_equal(int_at(out, 1), INSTANCES - 1);
}

/* ---- The native build ---- */

static const char classy[] = "#include <iostream>\n"
                             "std::vector<int> sum;\n"
                             "struct Step { char c; double by; __device__ int of(int x) const { return x * by + c; } "
                             "void show() { std::cout; } };\n"
                             "namespace ns {\n"
                             "template <class T, int Block> __global__ void __launch_bounds__(Block) turn(Step step, T "
                             "*x, std::uint32_t n, int) {\n"
                             "  extern __shared__ T cells[];\n"
                             "  auto at = [&](int t) -> T & { return cells[n - 1 - t]; };\n"
                             "  T sum = std::max(x[threadIdx.x], T(0));\n"
                             "  at(threadIdx.x) = step.of(sum + threadIdx.x);\n"
                             "  __syncthreads();\n"
                             "  x[threadIdx.x] = at(blockDim.x - 1 - threadIdx.x);\n"
                             "} }\n"
                             "__global__ void wrong(missing *x) {}\n"
                             "int main() { ns::turn<int, 64><<<1, 64, 256>>>(Step(), nullptr, 64, 0); }\n";

TEST(a_native_build_needs_a_vendors_compiler) {
  pnt_program *program = NULL;
  const pnt_build_options native = {.native = true};
  FAILS(pnt_program_from_string(open_device("cpu"), classy, &native, &program), PNT_ERROR_UNAVAILABLE,
        "NVRTC or hiprtc");
  FAILS(pnt_program_from_string(open_device("arch:sm_90"), "int f(void);", &native, &program), PNT_ERROR_ARGUMENT,
        "is OKL");
}

static void build_natively(const char *arch) {
  if (!on_cpu()) skip();
  pnt_program *program = program_from(open_device(arch), classy, (pnt_build_options){.native = true});
  pnt_status status = pnt_kernel_prepare(kernel_of(program, "turn<unsigned long long, 32>"), NULL, NULL, 0);
  if (status == PNT_ERROR_UNAVAILABLE) skip();
  OK(status);
}

TEST(nvrtc_takes_a_native_kernel) { build_natively("arch:sm_90"); }

/* Debian's comgr cannot be loaded beside its PoCL, so CTest also runs this in a process of its own. */
TEST(hiprtc_takes_a_native_kernel) {
  if (count_mappings("libclang-cpp")) skip();
  build_natively("arch:gfx90a");
}

TEST(native_kernels_run_with_checked_arguments_and_all_shared_memory) {
  if (strncmp(device_name, "cuda", 4) != 0 && strncmp(device_name, "hip", 3) != 0) skip();
  pnt_program *program = program_from(device, classy, (pnt_build_options){.native = true});
  pnt_kernel *kernel = kernel_of(program, "turn");
  struct {
    char c;
    double by;
  } step = {1, 2};
  pnt_buffer *x = new_ints(device, 64, 5);
  uint64_t bytes = pnt_device_get_info(device)->shared_bytes;
  assert_true(bytes > 48 << 10);
  pnt_launch_options options = {.grid = {1}, .block = {64}, .scratch[0].per_team = bytes};
  OK(PNT_LAUNCH(kernel, &options, PNT_STRUCT(step), x, bytes / sizeof(int), 0));
  assert_int_equal(int_at(x, 0), (5 + 63) * 2 + 1);

  FAILS(PNT_LAUNCH(kernel, &options, PNT_STRUCT(step), x, -1, 0), PNT_ERROR_ARGUMENT, "'n'");
  FAILS(PNT_LAUNCH(kernel, &options, PNT_STRUCT(step), new_buffer(device, PNT_F32, 64), 64, 0), PNT_ERROR_ARGUMENT,
        "'x'");
  options.block[0] = 128;
  FAILS(PNT_LAUNCH(kernel, &options, PNT_STRUCT(step), x, 64, 0), PNT_ERROR_LIMIT, "64 threads");
  options.block[0] = 64;
  ++options.scratch[0].per_team;
  FAILS(PNT_LAUNCH(kernel, &options, PNT_STRUCT(step), x, 64, 0), PNT_ERROR_LIMIT, "dynamic bytes");
  FAILS(pnt_kernel_prepare(kernel_of(program, "wrong"), NULL, NULL, 0), PNT_ERROR_SOURCE, "<string>", "13", "missing");
}

GROUP(cuda_source, CASE(the_language_follows_the_name_the_text_or_the_option), CASE(macros_agree_with_the_warp),
      CASE(instances_that_the_host_names_are_listed), CASE(a_file_is_refused_only_if_no_kernel_can_be_used),
      CASE(threads_share_the_instances_that_they_ask_for), CASE(a_native_build_needs_a_vendors_compiler),
      CASE(nvrtc_takes_a_native_kernel), CASE(hiprtc_takes_a_native_kernel),
      CASE(native_kernels_run_with_checked_arguments_and_all_shared_memory))
