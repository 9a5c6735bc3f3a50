/* What can be said of GPU speed with no GPU: each workload's specialised variant and its hand-written twin are built by
 * NVRTC at the same block size, and the assembler's report and the PTX are read side by side. */
#include "nvrtc_peer.h"
#include "site.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char about[] = "Compares Pantile's CUDA code with the hand-written, without running either.\n"
                            "Workloads: transpose sum convolve sgemm histogram scan spectral\n"
                            "The device is absent hardware, such as arch:sm_80.\n";

typedef struct figures {
  int registers, spilled_bytes, stack_bytes;
  int barriers, generic_accesses; /* instructions in the PTX */
} figures;

/* The number in front of `words` in the assembler's report. */
static int reported(const char *log, const char *words) {
  const char *start = strstr(log, words);
  if (!start) bench_fail("the assembler's report lacks '%s':\n%s", words, log);
  while (start > log && isdigit((unsigned char)start[-1])) start--;
  return (int)strtol(start, NULL, 10);
}

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

static bool is_generic_access(const char *opcode) {
  static const char *const spaces[] = {".global", ".shared", ".param", ".const", ".local"};
  for (size_t i = 0; i < sizeof spaces / sizeof *spaces; i++)
    if (strstr(opcode, spaces[i])) return false;
  return starts_with(opcode, "ld.") || starts_with(opcode, "st.") || starts_with(opcode, "atom.") ||
         starts_with(opcode, "red.");
}

static figures read_figures(bench_cubin cubin) {
  if (!cubin.code) bench_fail("%s", cubin.log);
  figures found = {reported(cubin.log, " registers"), reported(cubin.log, " bytes spill stores"),
                   .stack_bytes = reported(cubin.log, " bytes stack frame")};
  for (char *rest = cubin.ptx, *word; (word = strtok_r(rest, " \t\n", &rest));) {
    found.barriers += starts_with(word, "bar.sync") || starts_with(word, "barrier.sync");
    found.generic_accesses += is_generic_access(word);
  }
  bench_cubin_free(&cubin);
  return found;
}

/* Also gives the threads of the block that the plan chose. */
static figures build_pantile(const bench_suite *suite, pnt_device *device, bench_kernel workload, int *threads) {
  pnt_program *program;
  pnt_kernel *kernel;
  bench_check(bench_program_read(suite, device, (bench_recipe){.file = bench_kernel_name(workload)}, &program));
  bench_check(pnt_program_kernel(program, NULL, &kernel));
  pnt_arg args[BENCH_MAX_SIZES + 1 + BENCH_MAX_ARRAYS] = {{0}};
  size_t count = pnt_kernel_param_count(kernel), tile = 0;
  for (; !pnt_kernel_param(kernel, tile + 1)->is_buffer; tile++)
    args[tile] = pnt_arg_int(bench_kernel_size(workload, BENCH_GPU));
  args[tile] = pnt_arg_int(bench_kernel_tile(workload));

  pnt_plan *plan;
  char *source;
  bench_check(pnt_kernel_plan(kernel, NULL, args, count, &plan));
  bench_check(pnt_kernel_text(kernel, NULL, args, count, PNT_TEXT_SOURCE, &source));
  *threads = (int)pnt_plan_launch(plan, 0)->hardware_threads;
  figures found = read_figures(bench_nvrtc_build(source, pnt_device_get_info(device)->arch));
  pnt_text_free(source);
  pnt_plan_free(plan);
  pnt_program_free(program);
  return found;
}

static json_t *figures_json(figures found) {
  return json_pack("{s:i, s:i, s:i, s:i, s:i}", "registers", found.registers, "spilled_bytes", found.spilled_bytes,
                   "stack_bytes", found.stack_bytes, "barriers", found.barriers, "generic_accesses",
                   found.generic_accesses);
}

static void compare(bench_suite *suite, pnt_device *device, bench_kernel workload) {
  const char *name = bench_kernel_name(workload);
  int threads, tile = bench_kernel_tile(workload);
  figures ours = build_pantile(suite, device, workload, &threads);
  bench_shape full = bench_kernel_shape(workload, 1, tile, 1);
  int work = (int)(full.block[0] * full.block[1]) / threads;
  if (work < 1) work = 1;
  bench_shape shape = bench_kernel_shape(workload, 1, tile, work);
  int their_threads = (int)(shape.block[0] * shape.block[1]);
  figures theirs = read_figures(bench_nvrtc_build_peer(suite, name, tile, work, pnt_device_get_info(device)->arch));
  printf("  %-10s %5d /%4d %5d /%4d %5d /%4d %5d /%4d %5d /%4d %5d /%4d\n", name, threads, their_threads,
         ours.registers, theirs.registers, ours.barriers, theirs.barriers, ours.spilled_bytes, theirs.spilled_bytes,
         ours.stack_bytes, theirs.stack_bytes, ours.generic_accesses, theirs.generic_accesses);
  bench_suite_record(suite, "code",
                     json_pack("{s:s, s:i, s:o, s:o}", "name", name, "threads", threads, "pantile", figures_json(ours),
                               "cuda", figures_json(theirs)));
}

int main(int argc, char **argv) {
  bench_suite suite = bench_suite_start(argc, argv, about, "arch:sm_90");
  if (!bench_nvrtc_present()) bench_fail("NVRTC is not installed");
  pnt_device *device;
  bench_check(pnt_device_open(suite.device, &device));
  printf("\nPantile / hand-written CUDA for %s\n  %-10s %11s %11s %11s %11s %11s %11s\n",
         pnt_device_get_info(device)->arch, "", "threads", "registers", "barriers", "spilled B", "stack B", "generic");
  for (bench_kernel workload = 0; workload < BENCH_KERNEL_COUNT; workload++)
    if (bench_suite_wants(&suite, bench_kernel_name(workload))) compare(&suite, device, workload);
  pnt_device_free(device);
  return bench_suite_finish(&suite);
}
