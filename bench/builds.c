/* Times the way from a kernel file to generated C and to a loaded function. Every run reads the file afresh into a new
 * program. The peer of a cold build is the C compiler alone on the generated text. */
#include "builds.h"

#include "site.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CACHE_VARIABLE "PANTILE_CACHE_DIR"

/* The flags with which Pantile itself calls the compiler, as far as they bear on its time. */
#ifdef __x86_64__
#define NATIVE "-march=native -mprefer-vector-width=512"
#else
#define NATIVE "-mcpu=native"
#endif
#define COMPILER_FLAGS                                                                                                 \
  "-std=gnu11 -O3 " NATIVE " -ffp-contract=fast -fopenmp-simd -fno-strict-aliasing -fno-math-errno "                   \
  "-fno-trapping-math -fPIC -shared -nostartfiles -pipe -w"

typedef struct build {
  const bench_suite *suite;
  pnt_device *device;
  char *folder, *source, *object;
} build;

/* Gives the generated text if `text` is set, and otherwise builds and loads it. */
static char *read_transposition(const build *job, char **text) {
  int side = bench_kernel_size(BENCH_TRANSPOSE, BENCH_CPU);
  const pnt_arg args[] = {pnt_arg_int(side), pnt_arg_int(side), pnt_arg_int(BENCH_TILE), {0}, {0}};
  const size_t count = sizeof args / sizeof *args;
  pnt_program *program = NULL;
  pnt_kernel *kernel;
  pnt_status status = bench_program_read(job->suite, job->device, (bench_recipe){.file = "transpose"}, &program);
  if (status == PNT_OK) status = pnt_program_kernel(program, NULL, &kernel);
  if (status == PNT_OK)
    status = text ? pnt_kernel_text(kernel, NULL, args, count, PNT_TEXT_SOURCE, text)
                  : pnt_kernel_prepare(kernel, NULL, args, count);
  pnt_program_free(program);
  return bench_failure(status);
}

static char *run_to_text(bench_entry *entry) {
  char *text = NULL, *failure = read_transposition(entry->state, &text);
  pnt_text_free(text);
  return failure;
}

static char *run_to_function(bench_entry *entry) { return read_transposition(entry->state, NULL); }

/* Only ever the benchmark's own folder. */
static char *clear_cache(const build *job) {
  char *folder = NULL, *failure = bench_failure(pnt_cache_info(&folder, NULL, NULL));
  if (!failure && strcmp(folder, job->folder) != 0) failure = bench_format("the cache is in %s", folder);
  pnt_text_free(folder);
  return failure ? failure : bench_failure(pnt_cache_clear());
}

static char *make_cold(bench_entry *entry) { return clear_cache(entry->state); }

static char *run_compiler(bench_entry *entry) {
  const build *job = entry->state;
  const char *chosen = getenv("PANTILE_CC");
  char *line = bench_format("%s %s", chosen && *chosen ? chosen : "cc", COMPILER_FLAGS), *rest = line;
  char **words = bench_alloc(strlen(line) + 5, sizeof *words), **next = words;
  while ((*next = strtok_r(rest, " ", &rest))) next++;
  memcpy(next, (char *[]){job->source, "-o", job->object, "-lm"}, 4 * sizeof *next);
  pid_t child;
  int status = -1;
  if (words[0] && !posix_spawnp(&child, words[0], NULL, NULL, words, environ)) waitpid(child, &status, 0);
  free(words);
  free(line);
  return status ? bench_format("the C compiler failed") : NULL;
}

static char *write_source(bench_entry *entry) {
  const build *job = entry->state;
  char *text = NULL, *failure = read_transposition(job, &text);
  if (failure) return failure;
  FILE *file = fopen(job->source, "w");
  if (!file || fputs(text, file) < 0 || fclose(file)) bench_fail("cannot write %s", job->source);
  pnt_text_free(text);
  return NULL;
}

static bench_entry *add(bench_race *race, const build *job, const char *peer, bench_step_fn *run) {
  bench_entry *entry = bench_suite_wants(race->suite, race->name) ? bench_race_add(race, peer, "", sizeof *job) : NULL;
  if (!entry) return NULL;
  *(build *)entry->state = *job;
  entry->run = run;
  return entry;
}

static void run_races(bench_suite *suite, const build *job) {
  bench_race race = {suite, .name = "source-to-c"};
  add(&race, job, "pantile", run_to_text);
  bench_race_run(&race);

  race.name = race.series = "cold-build";
  bench_entry *cold = add(&race, job, "pantile", run_to_function), *alone = add(&race, job, "cc", run_compiler);
  if (cold) cold->before = make_cold;
  if (alone) alone->failure = write_source(alone);
  bench_race_run(&race);

  race = (bench_race){suite, .name = "cached-build"};
  add(&race, job, "pantile", run_to_function);
  bench_race_run(&race);
}

void bench_race_builds(bench_suite *suite, pnt_device *device) {
  const char *root = getenv("TMPDIR"), *cache = getenv(CACHE_VARIABLE);
  char *users_cache = cache ? bench_format("%s", cache) : NULL;
  build job = {suite, device, .folder = bench_format("%s/pantile-bench-XXXXXX", root && *root ? root : "/tmp")};
  if (!mkdtemp(job.folder)) bench_fail("cannot make %s", job.folder);
  job.source = bench_format("%s/kernel.c", job.folder);
  job.object = bench_format("%s/kernel.so", job.folder);
  setenv(CACHE_VARIABLE, job.folder, 1);
  run_races(suite, &job);
  free(clear_cache(&job));
  if (users_cache) setenv(CACHE_VARIABLE, users_cache, 1);
  else unsetenv(CACHE_VARIABLE);
  char *paths[] = {job.source, job.object, job.folder};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    remove(paths[i]);
    free(paths[i]);
  }
  free(users_cache);
}
