/* `pantile emit`: prints a kernel's generated code. GPU targets are opened as absent hardware, so none is needed. */
#include "commands.h"
#include "job.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

static const struct target {
  const char *name;
  const char *device;                      /* unless -d or --arch names another */
  const char *device_prefix, *arch_prefix; /* of the devices that speak it */
  pnt_text_kind kind;
} targets[] = {
    {"c", "cpu", "cpu", NULL, PNT_TEXT_SOURCE},
    {"cuda", "arch:sm_90", "cuda", "sm_", PNT_TEXT_SOURCE},
    {"ptx", "arch:sm_90", "cuda", "sm_", PNT_TEXT_PTX},
    {"hip", "arch:gfx90a", "hip", "gfx", PNT_TEXT_SOURCE},
    {"opencl", "arch:opencl", "opencl", "opencl", PNT_TEXT_SOURCE},
};

static const struct target *find_target(const char *name) {
  if (!name) cli_fail_usage("emit needs --target c, cuda, hip, opencl or ptx");
  for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
    if (!strcmp(targets[i].name, name)) return &targets[i];
  cli_fail_usage("--target takes c, cuda, hip, opencl or ptx, not '%s'", name);
}

static bool starts_with(const char *text, const char *prefix) {
  return prefix && !strncmp(text, prefix, strlen(prefix));
}

static void check_device(const struct target *target, const char *name) {
  if (starts_with(name, "arch:") ? starts_with(name + strlen("arch:"), target->arch_prefix)
                                 : starts_with(name, target->device_prefix))
    return;
  cli_fail_usage("--target %s is not the language of %s", target->name, name);
}

static int emit(const cli_options *given) {
  const struct target *target = find_target(given->target);
  cli_options options = *given;
  if (!options.device && !options.arch) options.device = target->device;
  cli_job job = cli_job_open(&options);
  check_device(target, pnt_device_get_info(job.device)->name);
  bool general = true;
  for (size_t i = 0; i < job.arg_count; i++) general &= job.args[i].kind == PNT_ARG_UNSET;
  char *text;
  cli_check(pnt_kernel_text(job.kernel, &options.launch, general ? NULL : job.args, general ? 0 : job.arg_count,
                            target->kind, &text));
  fputs(text, stdout);
  pnt_text_free(text);
  cli_job_close(&job);
  return CLI_DONE;
}

const cli_command cli_emit = {
    .name = "emit",
    .operands = "FILE --target TARGET [options] [NAME=VALUE...]",
    .summary = "print the generated code",
    .description = "Prints the code that a launch with these scalars would run; without scalars, the general variant.\n"
                   "No GPU is needed. cuda and ptx are for sm_90 and hip for gfx90a, unless --arch or -d says\n"
                   "otherwise; ptx needs NVRTC.\n",
    .examples = "  pantile emit transpose.okl --target c\n"
                "  pantile emit transpose.okl --target cuda rows=4096 cols=4096 tile=32\n"
                "  pantile emit transpose.okl --target ptx --arch sm_80\n",
    .groups = CLI_SOURCE | CLI_ARCH | CLI_LAUNCH | CLI_TARGET,
    .run = emit,
};
