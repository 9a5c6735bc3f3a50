/* One case from its words to a verdict: options, the plan, the reference, the launch, the comparison. */
#include "check.h"

#include "arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const char *const status_names[] = {"ok",   "argument",    "source", "size",    "limit",   "memory",
                                           "file", "unavailable", "device", "scratch", "internal"};

typedef struct trial {
  const test_case *test;
  const char *name, *outcome; /* of the kernel; of the status that it must give */
  pnt_kernel *kernel;
  pnt_launch_options options;
  arguments args;
} trial;

static const char *status_name(pnt_status status) {
  return (size_t)status < COUNT_OF(status_names) ? status_names[status] : "unknown";
}

/* PER_TEAM[:PER_THREAD] */
static bool read_scratch(const test_case *test, const char *option, pnt_scratch *scratch) {
  const char *text = case_value(test, option);
  int64_t per_team = 0, per_thread = 0;
  if (text && (!case_integer(test, &text, &per_team) || (*text && !case_integer(test, &text, &per_thread))))
    return false;
  *scratch = (pnt_scratch){(uint64_t)per_team, (uint64_t)per_thread};
  return true;
}

/* X[,Y[,Z]] */
static bool read_sizes(const test_case *test, const char *option, uint32_t sizes[3]) {
  const char *text = case_value(test, option);
  for (int axis = 0; text && axis < 3; ++axis) {
    int64_t size = 1;
    if (*text && !case_integer(test, &text, &size)) return false;
    sizes[axis] = (uint32_t)size;
  }
  return true;
}

static bool trial_begin(trial *t, pnt_program *program, const test_case *test) {
  const char *name = case_value(test, "--kernel"), *outcome = case_value(test, "--fails");
  t->test = test;
  t->name = name ? name : pnt_program_kernel_name(program, 0);
  t->outcome = outcome ? outcome : "ok";
  t->options.no_spill = case_value(test, "--no-spill");
  if (pnt_program_kernel(program, t->name, &t->kernel)) return FAIL("%s", pnt_last_error());
  return read_sizes(test, "--grid", t->options.grid) && read_sizes(test, "--block", t->options.block) &&
         read_scratch(test, "--scratch0", &t->options.scratch[0]) &&
         read_scratch(test, "--scratch1", &t->options.scratch[1]) && arguments_make(&t->args, t->kernel, test);
}

static void trial_free(trial *t) {
  arguments_free(&t->args);
  free(t);
}

/* Whether the call must stop before anything runs. */
static bool is_refused(const trial *t) {
  return strcmp(t->outcome, "ok") != 0 && strcmp(t->outcome, "scratch") != 0 && !case_value(t->test, "--late");
}

static bool check_status(const trial *t, pnt_status status, const char *outcome) {
  if (strcmp(status_name(status), outcome) != 0)
    return FAIL("the status is '%s', expected '%s'%s%s", status_name(status), outcome, status ? ": " : "",
                status ? pnt_last_error() : "");
  for (const word *w = t->test->words; status && w < t->test->words + t->test->word_count; ++w)
    if (!strcmp(w->name, "--says") && !strstr(pnt_last_error(), w->value))
      return FAIL("the message does not say '%s': %s", w->value, pnt_last_error());
  return true;
}

/* The figure reported must be more than the launch gave and no more than is truly needed. */
static bool check_needs(const trial *t) {
  static const char *const options[] = {"--needs0", "--needs1"};
  pnt_scratch reported[2], needed;
  pnt_last_scratch_needed(reported);
  for (int level = 0; level < 2; ++level) {
    if (!read_scratch(t->test, options[level], &needed)) return false;
    pnt_scratch given = t->options.scratch[level], said = reported[level];
    if ((needed.per_team && (said.per_team <= given.per_team || said.per_team > needed.per_team)) ||
        (needed.per_thread && (said.per_thread <= given.per_thread || said.per_thread > needed.per_thread)))
      return FAIL("level %d is said to need %" PRIu64 ":%" PRIu64 " bytes, expected at most %" PRIu64 ":%" PRIu64
                  " and more than it had",
                  level, said.per_team, said.per_thread, needed.per_team, needed.per_thread);
  }
  return true;
}

static bool check_level(const pnt_plan *plan, const char *name, int level) {
  for (size_t i = 0; i < pnt_plan_launch(plan, 0)->array_count; ++i) {
    const pnt_array_info *array = pnt_plan_array(plan, 0, i);
    if (!strcmp(array->name, name))
      return array->level == level || FAIL("%s is at level %d, expected %d", name, array->level, level);
  }
  return FAIL("the plan has no array %s", name);
}

static bool check_plan_word(const trial *t, const pnt_plan *plan, const word *w) {
  if (!strcmp(w->name, "--level0")) return check_level(plan, w->value, 0);
  if (!strcmp(w->name, "--level1")) return check_level(plan, w->value, 1);
  int64_t most = 0;
  const pnt_launch_info *launch = pnt_plan_launch(plan, 0);
  uint64_t bytes = launch->level0_bytes + launch->level1_bytes;
  return case_option(t->test, "--max-bytes", &most) &&
         (bytes <= (uint64_t)most || FAIL("a team takes %" PRIu64 " bytes, expected at most %" PRId64, bytes, most));
}

static bool check_plan(const trial *t) {
  pnt_plan *plan = NULL;
  bool good = true;
  for (const word *w = t->test->words; good && w < t->test->words + t->test->word_count; ++w) {
    if (strncmp(w->name, "--level", strlen("--level")) != 0 && strcmp(w->name, "--max-bytes") != 0) continue;
    if (!plan && pnt_kernel_plan(t->kernel, &t->options, t->args.for_launch, t->args.count, &plan))
      return FAIL("%s", pnt_last_error());
    good = pnt_plan_launch_count(plan) ? check_plan_word(t, plan, w) : FAIL("the plan has no launch");
  }
  pnt_plan_free(plan);
  return good;
}

static bool launch(trial *t, pnt_device *device) {
  const char *line = case_value(t->test, "--prints");
  capture output;
  if (!arguments_send(&t->args, device) || (line && !capture_begin(&output, stdout))) return false;
  pnt_status status = pnt_kernel_launch(t->kernel, &t->options, t->args.for_launch, t->args.count);
  if (!status) status = pnt_stream_wait(pnt_device_stream(device));
  char *printed = line ? capture_end(&output) : NULL;
  bool good = check_status(t, status, t->outcome) && check_needs(t) && arguments_fetch(&t->args);
  if (good && line && (strncmp(printed, line, strlen(line)) != 0 || strcmp(printed + strlen(line), "\n") != 0))
    good = FAIL("it printed '%s', expected the line '%s'", printed, line);
  free(printed);
  return good;
}

static bool compute_expected(trial *t, reference *expected) {
  if (is_refused(t) || case_value(t->test, "--late")) return true;
  capture output;
  bool prints = case_value(t->test, "--prints");
  if (prints && !capture_begin(&output, stdout)) return false;
  bool good = reference_call(expected, t->name, t->args.for_reference, &t->options);
  if (prints) free(capture_end(&output));
  return good;
}

bool check_launch(pnt_device *device, pnt_program *program, reference *expected, const test_case *test) {
  trial *t = allocate(sizeof *t);
  const char *tolerance = case_value(test, "--tolerance");
  bool good = trial_begin(t, program, test) && compute_expected(t, expected) && launch(t, device) &&
              (case_value(test, "--late") || arguments_compare(&t->args, tolerance ? strtod(tolerance, NULL) : 0)) &&
              check_plan(t);
  if (good && case_value(test, "--stable")) {
    arguments_expect_again(&t->args);
    good = launch(t, device) && arguments_compare(&t->args, 0);
  }
  trial_free(t);
  return good;
}

bool check_build(pnt_program *program, const test_case *test) {
  trial *t = allocate(sizeof *t);
  bool good = trial_begin(t, program, test) &&
              check_status(t, pnt_kernel_prepare(t->kernel, &t->options, t->args.for_launch, t->args.count),
                           is_refused(t) ? t->outcome : "ok") &&
              check_plan(t);
  trial_free(t);
  return good;
}
