/* `pantile tune`: tries every combination of the listed defines and scalars. The file is read once for each
 * combination of defines. Every candidate starts from the same inputs and is held to the first one's outputs. */
#include "commands.h"
#include "compare.h"
#include "figures.h"
#include "launch.h"
#include "report.h"
#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_REPEAT = 9, MAX_CANDIDATES = 100000 };

typedef struct candidate {
  size_t order;
  json_t *defines, *values; /* those that vary */
  char *label;
  char *skipped; /* why, or NULL */
  double median_ms;
} candidate;

typedef struct tuner {
  const cli_options *options;
  cli_job job;
  cli_sweep defines, scalars;
  candidate *candidates;
  size_t count, total;
  const char *first; /* the label of the first candidate that ran */
  cli_outputs expected;
} tuner;

/* ---- The candidates ---- */

static cli_sweep sweep_defines(const cli_strings *defines) {
  cli_sweep sweep = cli_sweep_create(defines->count);
  for (size_t i = 0; i < defines->count; i++) {
    const char *define = defines->items[i], *equals = strchrnul(define, '=');
    char *name = cli_format("%.*s", (int)(equals - define), define);
    cli_sweep_add(&sweep, name, *equals ? equals + 1 : "1", true);
    free(name);
  }
  return sweep;
}

/* Which arguments are buffers is not known before the file is read, so a path is told by its ending. */
static cli_sweep sweep_scalars(const cli_settings *arguments) {
  cli_sweep sweep = cli_sweep_create(arguments->count);
  for (const cli_setting *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
    const char *ending = strrchr(argument->value, '.');
    cli_sweep_add(&sweep, argument->name, argument->value, !ending || strcmp(ending, ".npy") != 0);
  }
  return sweep;
}

/* Adds the settings that vary to the label, and returns them as an object. */
static json_t *describe(const cli_sweep *sweep, const char *prefix, char **label) {
  json_t *object = json_object();
  for (size_t i = 0; i < sweep->current.count; i++) {
    if (sweep->axes[i].count == 1) continue;
    const cli_setting *setting = &sweep->current.items[i];
    json_object_set_new(object, setting->name, cli_json_string(setting->value));
    char *longer = cli_format("%s%s%s%s=%s", *label, **label ? " " : "", prefix, setting->name, setting->value);
    free(*label);
    *label = longer;
  }
  return object;
}

static candidate *begin_candidate(tuner *tune) {
  candidate *next = &tune->candidates[tune->count];
  next->order = tune->count++;
  next->label = cli_format("%s", tune->total == 1 ? "as given" : "");
  next->defines = describe(&tune->defines, "-D ", &next->label);
  next->values = describe(&tune->scalars, "", &next->label);
  if (isatty(STDERR_FILENO)) fprintf(stderr, "\033[K[%zu/%zu] %.60s\r", tune->count, tune->total, next->label);
  return next;
}

static char *last_error_line(void) {
  const char *message = pnt_last_error();
  return cli_format("%.*s", (int)strcspn(message, "\n"), message);
}

/* ---- Trying them ---- */

/* NULL if the outputs agree with the first candidate's, else how they differ. */
static char *check_outputs(tuner *tune, const candidate *tried, const cli_buffers *buffers) {
  cli_outputs outputs = cli_outputs_read(buffers);
  if (!tune->first) {
    tune->first = tried->label;
    tune->expected = outputs;
    return NULL;
  }
  char *difference = cli_outputs_compare(&tune->expected, &outputs);
  char *reason = difference ? cli_format("its output differs from that of %s: %s", tune->first, difference) : NULL;
  free(difference);
  cli_outputs_free(&outputs);
  return reason;
}

static void try_candidate(tuner *tune, candidate *tried, const cli_buffers *buffers) {
  const cli_options *options = tune->options;
  pnt_launch_options launch = cli_figures_evaluate(options, &tune->scalars.current, &tune->defines.current);
  cli_job_set_scalars(&tune->job, &tune->scalars.current);
  cli_buffers_restore(buffers);
  pnt_status status = cli_launch(&tune->job, buffers, &launch, options->retry);
  if (status == PNT_ERROR_FINDINGS) cli_check(status);
  if (status == PNT_OK) {
    tried->skipped = check_outputs(tune, tried, buffers);
    if (tried->skipped) return;
    size_t repeat = options->repeat ? options->repeat : DEFAULT_REPEAT;
    status = cli_launch_time(&tune->job, buffers, &launch, repeat, &tried->median_ms);
  }
  if (status != PNT_OK) tried->skipped = last_error_line();
}

static pnt_status read_program(tuner *tune) {
  const cli_settings *defines = &tune->defines.current;
  char **texts = cli_alloc(defines->count + 1, sizeof *texts);
  for (size_t i = 0; i < defines->count; i++)
    texts[i] = cli_format("%s=%s", defines->items[i].name, defines->items[i].value);
  pnt_build_options build = tune->options->build;
  build.defines = (const char *const *)texts;
  /* Otherwise the ninth shape would be timed in the general variant. */
  if (build.specialize == PNT_SPECIALIZE_AUTO) build.specialize = PNT_SPECIALIZE_ALWAYS;
  pnt_status status = pnt_program_from_file(tune->job.device, tune->options->file, &build, &tune->job.program);
  for (size_t i = 0; i < defines->count; i++) free(texts[i]);
  free(texts);
  return status;
}

static void try_defines(tuner *tune) {
  pnt_status status = read_program(tune);
  if (status == PNT_ERROR_SOURCE && cli_sweep_size(&tune->defines) > 1) {
    do begin_candidate(tune)->skipped = last_error_line();
    while (cli_sweep_next(&tune->scalars));
    return;
  }
  cli_check(status);
  const cli_settings *arguments = &tune->options->arguments;
  cli_job_select(&tune->job, tune->options->kernel);
  cli_job_require_known(&tune->job, arguments);
  cli_job_require_all(&tune->job, arguments);
  /* A value that is no number stops the command now, and not after minutes of timing. */
  do cli_job_set_scalars(&tune->job, &tune->scalars.current);
  while (cli_sweep_next(&tune->scalars));
  cli_buffers buffers = cli_buffers_create(&tune->job, arguments);
  do try_candidate(tune, begin_candidate(tune), &buffers);
  while (cli_sweep_next(&tune->scalars));
  cli_buffers_free(&buffers);
  cli_job_drop_program(&tune->job);
}

/* ---- The ranking ---- */

static int fastest_first(const void *a, const void *b) {
  const candidate *left = a, *right = b;
  if (!left->skipped != !right->skipped) return left->skipped ? 1 : -1;
  if (!left->skipped && left->median_ms != right->median_ms) return left->median_ms < right->median_ms ? -1 : 1;
  return left->order < right->order ? -1 : 1;
}

static void print_ranking(const tuner *tune) {
  if (tune->first) printf("%10s  %7s  %s\n", "median ms", "ratio", "candidate");
  for (const candidate *each = tune->candidates; each < tune->candidates + tune->count; each++) {
    if (each->skipped) printf("%10s  %7s  %s: %s\n", "skipped", "", each->label, each->skipped);
    else printf("%10.4g  %7.2f  %s\n", each->median_ms, each->median_ms / tune->candidates->median_ms, each->label);
  }
}

static void print_json(const tuner *tune) {
  json_t *ranked = json_array(), *skipped = json_array();
  for (const candidate *each = tune->candidates; each < tune->candidates + tune->count; each++) {
    json_t *object = json_pack("{s:O, s:O}", "defines", each->defines, "values", each->values);
    if (each->skipped) json_object_set_new(object, "reason", cli_json_string(each->skipped));
    else json_object_set_new(object, "median_ms", cli_json_real(each->median_ms));
    json_array_append_new(each->skipped ? skipped : ranked, object);
  }
  cli_json_print(json_pack("{s:o, s:o, s:o}", "device", cli_json_string(pnt_device_get_info(tune->job.device)->name),
                           "candidates", ranked, "skipped", skipped));
}

static void free_tuner(tuner *tune) {
  for (candidate *each = tune->candidates; each < tune->candidates + tune->count; each++) {
    json_decref(each->defines);
    json_decref(each->values);
    free(each->label);
    free(each->skipped);
  }
  free(tune->candidates);
  cli_outputs_free(&tune->expected);
  cli_sweep_free(&tune->defines);
  cli_sweep_free(&tune->scalars);
  cli_job_close(&tune->job);
}

static int run_tune(const cli_options *options) {
  tuner tune = {options, .defines = sweep_defines(&options->defines), .scalars = sweep_scalars(&options->arguments)};
  if (__builtin_mul_overflow(cli_sweep_size(&tune.defines), cli_sweep_size(&tune.scalars), &tune.total) ||
      tune.total > MAX_CANDIDATES)
    cli_fail_usage("the lists make more than %d combinations", MAX_CANDIDATES);
  tune.candidates = cli_alloc(tune.total, sizeof *tune.candidates);
  tune.job.device = cli_device_open(options);
  do try_defines(&tune);
  while (cli_sweep_next(&tune.defines));
  if (isatty(STDERR_FILENO)) fputs("\033[K", stderr);

  qsort(tune.candidates, tune.count, sizeof *tune.candidates, fastest_first);
  if (options->json) print_json(&tune);
  else print_ranking(&tune);
  if (!tune.first) cli_fail("no candidate could be launched");
  free_tuner(&tune);
  return CLI_DONE;
}

const cli_command cli_tune = {
    .name = "tune",
    .operands = "FILE [options] NAME=V1,V2...",
    .summary = "try every combination, fastest first",
    .description = "Times every combination of the listed scalars and -D values. Buffers are given as for run, and\n"
                   "every candidate starts from the same contents. One that cannot launch, or whose output differs\n"
                   "from the first one's, is named and skipped.\n",
    .examples = "  pantile tune transpose.okl rows=2000 cols=2000 tile=8,16,32,64 in=iota:4000000 out=zeros:4000000\n"
                "  pantile tune sum.okl -D UNROLL=1,2,4 n=1000000 block=128,256 x=random:1000000 total=zeros:1\n",
    .groups = CLI_SOURCE | CLI_LISTS | CLI_LAUNCH | CLI_REPEAT | CLI_RETRY | CLI_JSON,
    .run = run_tune,
};
