/* `pantile run`: launches a kernel once, saves or summarises what it wrote, and then times it if asked to.
 * `pantile check` is the same on the `check` device. */
#include "commands.h"
#include "findings.h"
#include "launch.h"
#include "npy.h"
#include "summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check_saves(const cli_job *job, const cli_settings *saves) {
  cli_job_require_known(job, saves);
  for (size_t i = 0; i < saves->count; i++) {
    const char *name = saves->items[i].name;
    if (!pnt_kernel_param(job->kernel, cli_job_find(job, name))->is_buffer)
      cli_fail_usage("-o saves a buffer, and '%s' is a scalar", name);
  }
}

/* Saves what -o names. What the kernel may write is summarised into `summaries`, or printed if nothing is saved. */
static void report_buffers(const cli_options *options, const cli_buffers *buffers, json_t *summaries) {
  for (const cli_buffer *buffer = buffers->items; buffer < buffers->items + buffers->count; buffer++) {
    const char *path = cli_settings_find(&options->saves, buffer->param->name);
    bool summarise = buffer->param->may_write && (options->json || !options->saves.count);
    if (!path && !summarise) continue;
    cli_array contents = cli_buffer_read(buffer);
    if (path) cli_npy_write(path, &contents);
    if (summarise && options->json) json_array_append_new(summaries, cli_summary_json(buffer->param, &contents));
    else if (summarise) cli_summary_print(buffer->param, &contents);
    cli_array_free(&contents);
  }
}

static json_t *scratch_json(const pnt_launch_options *launch) {
  json_t *levels = json_array();
  for (int level = 0; level < 2; level++)
    json_array_append_new(levels, json_pack("{s:I, s:I}", "per_team", (json_int_t)launch->scratch[level].per_team,
                                            "per_thread", (json_int_t)launch->scratch[level].per_thread));
  return levels;
}

static int run(const cli_options *options) {
  cli_job job = cli_job_open(options);
  cli_job_require_all(&job, &options->arguments);
  check_saves(&job, &options->saves);
  cli_buffers buffers = cli_buffers_create(&job, &options->arguments);
  pnt_launch_options launch = options->launch;
  pnt_status status = cli_launch(&job, &buffers, &launch, options->retry);
  bool has_findings = status == PNT_ERROR_FINDINGS;
  if (has_findings) cli_findings_print(&job);
  else cli_check(status);

  const char *device = pnt_device_get_info(job.device)->name;
  json_t *result = json_pack("{s:o, s:o, s:[]}", "kernel", cli_json_string(job.kernel_name), "device",
                             cli_json_string(device), "buffers");
  report_buffers(options, &buffers, json_object_get(result, "buffers"));
  bool is_checked = !strcmp(device, "check");
  if (is_checked) json_object_set_new(result, "findings", cli_findings_json());
  if (options->retry) json_object_set_new(result, "scratch", scratch_json(&launch));
  if (options->repeat && !has_findings) {
    double median_ms;
    cli_check(cli_launch_time(&job, &buffers, &launch, options->repeat, &median_ms));
    json_object_set_new(result, "median_ms", cli_json_real(median_ms));
    if (!options->json)
      printf("%s on %s: %.4g ms, the median of %zu\n", job.kernel_name, device, median_ms, options->repeat);
  }
  if (options->json) cli_json_print(result);
  else json_decref(result);
  cli_buffers_free(&buffers);
  cli_job_close(&job);
  if (!options->json && !has_findings && is_checked) cli_note("no findings");
  return has_findings ? CLI_FINDINGS : CLI_DONE;
}

static int check(const cli_options *options) {
  const char *named = options->device ? options->device : "check";
  if (strcspn(named, ":,") != strlen("check") || strncmp(named, "check", strlen("check")) != 0)
    cli_fail_usage("check runs on the check device; to lower its limits, write -d check,shared=16384");
  char *device = options->arch ? cli_format("%s,arch=%s", named, options->arch) : cli_format("%s", named);
  cli_options checked = *options;
  checked.device = device;
  checked.arch = NULL;
  int status = run(&checked);
  free(device);
  return status;
}

const cli_command cli_run = {
    .name = "run",
    .operands = "FILE [options] NAME=VALUE...",
    .summary = "launch a kernel",
    .description = "Launches a kernel. Arguments go by parameter name. A scalar is n=4096. A buffer is in=data.npy,\n"
                   "or zeros:N, iota:N or random:N elements of the parameter's type. Without -o, each buffer that the\n"
                   "kernel may write is summarised.\n",
    .examples = "  pantile run transpose.okl rows=2 cols=3 tile=32 in=iota:6 out=zeros:6\n"
                "  pantile run transpose.okl rows=300 cols=200 tile=32 in=a.npy out=zeros:60000 -o out=b.npy\n"
                "  pantile run blas.okl -k scale -d opencl:0 -D real=double n=1000 x=random:1000 --repeat 20 --json\n",
    .groups = CLI_SOURCE | CLI_LAUNCH | CLI_REPEAT | CLI_RETRY | CLI_SAVE | CLI_JSON,
    .run = run,
};

const cli_command cli_check_command = {
    .name = "check",
    .operands = "FILE [options] NAME=VALUE...",
    .summary = "find races and bad accesses, with no GPU",
    .description = "Runs a kernel as 'run' does, on the check device, and reports its races, accesses out of bounds,\n"
                   "reads of unset scratch and other faults. The exit status is 3 if there are any.\n",
    .examples = "  pantile check transpose.okl rows=30 cols=20 tile=8 in=iota:600 out=zeros:600\n"
                "  pantile check transpose.okl --arch sm_90 rows=30 cols=20 tile=8 in=iota:600 out=zeros:600 --json\n",
    .groups = CLI_SOURCE | CLI_ARCH | CLI_LAUNCH | CLI_REPEAT | CLI_RETRY | CLI_SAVE | CLI_JSON,
    .run = check,
};
