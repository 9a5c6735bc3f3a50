/* `pantile compile`: builds each kernel's variants into the cache, or a bundle too, and runs nothing. */
#include "commands.h"
#include "figures.h"
#include "job.h"
#include "report.h"
#include "sweep.h"

#include <stdio.h>

static const char *kernel_name(const cli_job *job, const cli_options *options, size_t index) {
  return options->kernel ? options->kernel : pnt_program_kernel_name(job->program, index);
}

static size_t kernel_count(const cli_job *job, const cli_options *options) {
  return options->kernel ? 1 : pnt_program_kernel_count(job->program);
}

static void require_known(cli_job *job, const cli_options *options, const char *name) {
  for (size_t i = 0; i < kernel_count(job, options); i++) {
    cli_job_select(job, kernel_name(job, options, i));
    if (cli_job_find(job, name) != SIZE_MAX) return;
  }
  cli_fail_usage("'%s' is not a parameter of %s", name, options->kernel ? options->kernel : "any kernel in the file");
}

/* The lists that name scalars of the selected kernel. */
static cli_sweep sweep_scalars(const cli_job *job, const cli_settings *lists) {
  cli_sweep sweep = cli_sweep_create(lists->count);
  for (const cli_setting *list = lists->items; list < lists->items + lists->count; list++) {
    size_t index = cli_job_find(job, list->name);
    if (index != SIZE_MAX && !pnt_kernel_param(job->kernel, index)->is_buffer)
      cli_sweep_add(&sweep, list->name, list->value, true);
  }
  return sweep;
}

static void report_built(const cli_job *job, const cli_settings *scalars, const char *block, json_t *built) {
  if (built) {
    json_t *values = json_object();
    for (size_t i = 0; i < scalars->count; i++)
      json_object_set_new(values, scalars->items[i].name, cli_json_string(scalars->items[i].value));
    json_array_append_new(built,
                          json_pack("{s:o, s:o}", "kernel", cli_json_string(job->kernel_name), "values", values));
    return;
  }
  printf("built %s for %s:%s", job->kernel_name, pnt_device_get_info(job->device)->name,
         scalars->count || block ? "" : " the general variant");
  for (size_t i = 0; i < scalars->count; i++) printf(" %s=%s", scalars->items[i].name, scalars->items[i].value);
  if (block) printf(" --block %s", block);
  putchar('\n');
}

static void build_kernel(cli_job *job, const cli_options *options, json_t *built) {
  cli_sweep sweep = sweep_scalars(job, &options->arguments);
  do {
    bool general = !cli_job_set_scalars(job, &sweep.current);
    pnt_launch_options launch = cli_figures_evaluate(options, &sweep.current, NULL);
    cli_check(pnt_kernel_prepare(job->kernel, &launch, general ? NULL : job->args, general ? 0 : job->arg_count));
    report_built(job, &sweep.current, options->block, built);
  } while (cli_sweep_next(&sweep));
  cli_sweep_free(&sweep);
}

static int compile(const cli_options *options) {
  /* Any shape of a list may be the first that a later process meets. */
  pnt_build_options build = options->build;
  if (build.specialize == PNT_SPECIALIZE_AUTO) build.specialize = PNT_SPECIALIZE_ALWAYS;
  cli_job job = {.device = cli_device_open(options)};
  cli_check(pnt_program_from_file(job.device, options->file, &build, &job.program));
  if (!kernel_count(&job, options) && pnt_program_kernel(job.program, NULL, &job.kernel) != PNT_OK)
    cli_fail("%s has no kernel to build: %s", options->file, pnt_last_error());
  for (size_t i = 0; i < options->arguments.count; i++) require_known(&job, options, options->arguments.items[i].name);

  json_t *built = options->json ? json_array() : NULL;
  for (size_t i = 0; i < kernel_count(&job, options); i++) {
    cli_job_select(&job, kernel_name(&job, options, i));
    build_kernel(&job, options, built);
  }
  if (options->output) cli_check(pnt_program_save(job.program, options->output));
  if (built)
    cli_json_print(
        json_pack("{s:o, s:o}", "device", cli_json_string(pnt_device_get_info(job.device)->name), "built", built));
  cli_job_close(&job);
  return CLI_DONE;
}

const cli_command cli_compile = {
    .name = "compile",
    .operands = "FILE [options] [NAME=V1,V2...]",
    .summary = "build every kernel, run nothing",
    .description = "Builds every kernel of the file, or the one of -k, into the cache: for each combination of the\n"
                   "scalars listed, or without scalars the general variant. With --output it also writes a bundle,\n"
                   "which every command takes as its FILE and which runs where there is no compiler.\n",
    .examples = "  pantile compile transpose.okl\n"
                "  pantile compile transpose.okl --arch sm_90 rows=4096 cols=4096 tile=16,32,64\n"
                "  pantile compile transpose.okl tile=16,32 --output transpose.bundle\n",
    .groups = CLI_SOURCE | CLI_LISTS | CLI_ARCH | CLI_LAUNCH | CLI_OUTPUT | CLI_JSON,
    .run = compile,
};
