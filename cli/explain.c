/* `pantile explain`: plans a call from its scalars alone, and shows the plan. */
#include "explain.h"
#include "commands.h"
#include "report.h"

static int explain(const cli_options *options) {
  cli_job job = cli_job_open(options);
  pnt_plan *plan;
  cli_check(pnt_kernel_plan(job.kernel, &options->launch, job.args, job.arg_count, &plan));
  if (options->json) cli_explain_json(&job, plan);
  else cli_check(cli_explain_text(stdout, job.kernel_name, pnt_device_get_info(job.device), plan));
  pnt_plan_free(plan);
  cli_job_close(&job);
  return CLI_DONE;
}

const cli_command cli_explain = {
    .name = "explain",
    .operands = "FILE [options] NAME=VALUE...",
    .summary = "show the plan; needs scalars only",
    .description = "Shows what a launch would do, and builds and runs nothing: the teams and their shape, where each\n"
                   "scratch array lies and why, for the CPU which nests are vectorised, and for a GPU the teams on a\n"
                   "multiprocessor and the bank conflicts. Only the scalars that sizes depend on are needed.\n",
    .examples = "  pantile explain transpose.okl rows=4096 cols=4096 tile=32\n"
                "  pantile explain transpose.okl --arch sm_90 rows=4096 cols=4096 tile=200\n"
                "  pantile explain transpose.okl -d opencl:0,shared=16384 rows=4096 cols=4096 tile=64 --json\n",
    .groups = CLI_SOURCE | CLI_ARCH | CLI_LAUNCH | CLI_JSON,
    .run = explain,
};
