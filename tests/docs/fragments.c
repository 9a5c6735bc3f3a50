/* The parts of host programs that the manual shows, each in a whole that is checked. */
#include "../../examples/example.h"

#include <string.h>

static const char source[] = "@kernel void sums(int rows, const int *lengths, int *out) {\n"
                             "  for (int r = 0; r < rows; ++r; @outer) {\n"
                             "    int *row = team_alloc(int, lengths[r], 0);\n"
                             "    if (!row) continue;\n"
                             "    for (int i = 0; i < lengths[r]; ++i; @inner) row[i] = 2;\n"
                             "    out[r] = team_scan(row, lengths[r]);\n"
                             "  }\n"
                             "}\n"
                             "@kernel void shift(int n, const int *in, int *out) {\n"
                             "  for (int i = 0; i < n; ++i; @tile(2, @outer, @inner)) out[i] = in[i + 1];\n"
                             "}\n"
                             "@kernel void roomy(int *out) {\n"
                             "  for (int b = 0; b < 1; ++b; @outer) {\n"
                             "    char *big = team_alloc(char, 1 << 20, 1);\n"
                             "    for (int i = 0; i < 1; ++i; @inner) {\n"
                             "      char *own = thread_alloc(char, 256, 1);\n"
                             "      out[0] = big && own;\n"
                             "    }\n"
                             "  }\n"
                             "}\n";

static pnt_device *device;
static pnt_program *program;

static pnt_kernel *kernel_named(const char *name) {
  pnt_kernel *kernel;
  check(pnt_program_kernel(program, name, &kernel));
  return kernel;
}

static int element(pnt_buffer *buffer, size_t index) {
  int value = 0;
  check(pnt_buffer_read(buffer, index, 1, &value, NULL));
  return value;
}

static bool grows_the_arena(pnt_kernel *kernel, int rows, pnt_buffer *lengths, pnt_buffer *out) {
  pnt_launch_options options = {.scratch[0].per_team = 1024};
  check(PNT_LAUNCH(kernel, &options, rows, lengths, out));
  pnt_status status;
  while ((status = pnt_stream_wait(pnt_device_stream(device))) == PNT_ERROR_SCRATCH) {
    pnt_scratch needed[2];
    pnt_last_scratch_needed(needed);
    options.scratch[0].per_team = needed[0].per_team;
    check(PNT_LAUNCH(kernel, &options, rows, lengths, out));
  }
  check(status);
  return element(out, 1) == 2 * element(lengths, 1);
}

static bool prints_findings(pnt_kernel *kernel, int n, pnt_buffer *in, pnt_buffer *out) {
  if (PNT_LAUNCH(kernel, NULL, n, in, out) == PNT_ERROR_FINDINGS)
    for (size_t i = 0; pnt_last_finding(i); ++i) {
      const pnt_finding_info *finding = pnt_last_finding(i);
      printf("%s on line %d: %s\n", finding->kind, finding->access->line, finding->cure);
    }
  return pnt_last_finding(0) && strcmp(pnt_last_finding(0)->kind, "out-of-bounds") == 0;
}

static bool sizes_level_1(pnt_kernel *kernel, pnt_buffer *out) {
  pnt_launch_options options = {.scratch[1] = {.per_team = 1 << 20, .per_thread = 256}};
  check(PNT_LAUNCH(kernel, &options, out));
  return element(out, 0) == 1;
}

int main(void) {
  check(pnt_device_open("check", &device));
  check(pnt_program_from_string(device, source, NULL, &program));
  pnt_buffer *in = upload(device, PNT_I32, 2, (int[]){3, 1000}), *out = upload(device, PNT_I32, 2, (int[]){0, 0});
  bool right = grows_the_arena(kernel_named("sums"), 2, in, out) &&
               prints_findings(kernel_named("shift"), 2, in, out) && sizes_level_1(kernel_named("roomy"), out);
  pnt_buffer_free(in);
  pnt_buffer_free(out);
  pnt_program_free(program);
  pnt_device_free(device);
  return !right;
}
