// The header compiles as C++11, and PNT_LAUNCH passes every kind of argument from there.
#include <pantile.h>

#include <cstdio>
#include <cstdlib>

static const char source[] = R"(
typedef struct { int a; double b; } pair;
@kernel void sum(int i, unsigned long u, float f, double d, bool b, pair p, const int *none, double *out) {
  for (int t = 0; t < 1; ++t; @outer)
    for (int x = 0; x < 1; ++x; @inner) out[0] = i + (double)(u >> 60) + f + d + b + p.a + p.b + (none ? 100 : 0);
}
@kernel void nothing(void) {
  for (int t = 0; t < 1; ++t; @outer)
    for (int x = 0; x < 1; ++x; @inner) {}
})";

static void check(pnt_status status) {
  if (status == PNT_OK) return;
  std::fprintf(stderr, "%s\n", pnt_last_error());
  std::exit(1);
}

int main() {
  pnt_device *device = nullptr;
  pnt_program *program = nullptr;
  pnt_kernel *kernel = nullptr;
  pnt_buffer *out = nullptr;
  check(pnt_device_open("cpu", &device));
  check(pnt_program_from_string(device, source, nullptr, &program));
  check(pnt_program_kernel(program, "nothing", &kernel));
  check(PNT_LAUNCH(kernel, nullptr));

  check(pnt_program_kernel(program, "sum", &kernel));
  check(pnt_buffer_create(device, PNT_F64, 1, &out));
  struct {
    int a;
    double b;
  } pair = {16, 0.125};
  pnt_launch_options options = {};
  check(PNT_LAUNCH(kernel, &options, -2, UINT64_MAX, 0.5F, 0.25, true, PNT_STRUCT(pair), nullptr, out));
  double result = 0;
  check(pnt_buffer_read(out, 0, 1, &result, nullptr));
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  std::printf("%g\n", result);
  return result == -2 + 15 + 0.5 + 0.25 + 1 + 16 + 0.125 ? 0 : 1;
}
