/* What is particular to the CPU: its compiler, its loader, its workers and the host's memory. */
#include "spies.h"
#include "support.h"

#include <float.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* clang-format off */
static const char constant_source[] = SOURCE(
  @kernel void constant(int *out) {
    for (int b = 0; b < 1; ++b; @outer)
      for (int t = 0; t < 1; ++t; @inner) out[0] = VALUE;
  });

/* The first `heavy` teams count for a long time, and the others hardly at all. */
static const char uneven_source[] = SOURCE(
  @kernel void uneven(int teams, int heavy, unsigned *out) {
    for (int team = 0; team < teams; ++team; @outer)
      for (int t = 0; t < 1; ++t; @inner) {
        unsigned state = 1;
        for (int i = 0; i < (team < heavy ? 100000 : 0); ++i) state = state * 1664525u + 1013904223u;
        out[team] += state;
      }
  });

static const char maths_source[] = SOURCE(
  @kernel void maths(double x, double *out) {
    for (int b = 0; b < 1; ++b; @outer)
      for (int t = 0; t < 1; ++t; @inner) out[0] = tgamma(x) + exp(x - 5);
  });
/* clang-format on */

static pnt_kernel *constant_kernel(const char *define) {
  return kernel_from(device, constant_source, &(pnt_build_options){.defines = (const char *[]){define, NULL}});
}

static void check_mirror(pnt_kernel *kernel, pnt_buffer *out, int size) {
  int teams = (int)pnt_buffer_count(out);
  OK(PNT_LAUNCH(kernel, NULL, teams, size, out));
  for (int team = 0; team < teams; ++team) assert_int_equal(int_at(out, (size_t)team), mirror_result(team, size));
}

/* ---- The compiler and the loader ---- */

TEST(a_missing_compiler_is_a_clear_status) {
  pnt_kernel *kernel = constant_kernel("VALUE=1");
  pnt_buffer *out = new_ints(device, 1, 0);
  char path[4096];
  snprintf(path, sizeof path, "%s", getenv("PATH"));
  set_env("PANTILE_CC", "no-such-cc");
  FAILS(PNT_LAUNCH(kernel, NULL, out), PNT_ERROR_UNAVAILABLE, "'no-such-cc'", "PANTILE_CC");
  set_env("PANTILE_CC", NULL);
  set_env("PATH", temporary(""));
  FAILS(PNT_LAUNCH(kernel, NULL, out), PNT_ERROR_UNAVAILABLE, "C compiler", "PANTILE_CC");
  set_env("PATH", path);
  OK(PNT_LAUNCH(kernel, NULL, out));
  assert_int_equal(int_at(out, 0), 1);
}

static bool file_holds(const char *start, const char *word) {
  char path[1024];
  static char text[1 << 16];
  snprintf(path, sizeof path, "%.*s", (int)strcspn(start, " "), start);
  if (path[strlen(path) - 1] == '.') path[strlen(path) - 1] = '\0';
  FILE *file = fopen(path, "r");
  if (!file) return false;
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return strstr(text, word) != NULL;
}

TEST(rejected_code_is_kept_and_called_our_bug) {
  const char *compiler = write_temporary("picky", "#!/bin/sh\necho 'error: not to my taste' >&2\nexit 1\n");
  assert_int_equal(chmod(compiler, 0700), 0);
  set_env("PANTILE_CC", compiler);
  set_env("TMPDIR", temporary(""));
  FAILS(PNT_LAUNCH(constant_kernel("VALUE=31337"), NULL, NULL), PNT_ERROR_INTERNAL, "'constant'", "bug in Pantile",
        "not to my taste", "kept in ", "output in ");
  assert_true(file_holds(strstr(pnt_last_error(), "kept in ") + strlen("kept in "), "31337"));
  assert_true(file_holds(strstr(pnt_last_error(), "output in ") + strlen("output in "), "not to my taste"));
}

TEST(a_host_may_ignore_its_children_or_lack_a_temporary_folder) {
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  set_env("TMPDIR", temporary("missing"));
  pnt_buffer *out = new_ints(device, 1, 0);
  pnt_kernel *kernel = constant_kernel("VALUE=2");
  signal(SIGCHLD, SIG_IGN);
  pnt_status status = PNT_LAUNCH(kernel, NULL, out);
  signal(SIGCHLD, SIG_DFL);
  OK(status);
  assert_int_equal(int_at(out, 0), 2);
}

TEST(kernels_of_one_name_stay_apart) {
  pnt_buffer *out = new_ints(device, 1, 0);
  for (int round = 0; round < 4; ++round) {
    spies.denies_memfd = round >= 2;
    OK(PNT_LAUNCH(constant_kernel(round % 2 ? "VALUE=2" : "VALUE=1"), NULL, out));
    assert_int_equal(int_at(out, 0), 1 + round % 2);
  }
}

TEST(fast_maths_leaves_the_hosts_arithmetic_alone) {
  pnt_buffer *out = new_buffer(device, PNT_F64, 1);
  double result = 0;
  OK(PNT_LAUNCH(kernel_from(device, maths_source, &(pnt_build_options){.fast_math = true}), NULL, 5, out));
  OK(pnt_buffer_read(out, 0, 1, &result, NULL));
  assert_true(result > 24.999 && result < 25.001);
  volatile float smallest = FLT_MIN;
  volatile float denormal = smallest / 4;
  assert_true(denormal * 4 == FLT_MIN);
}

/* ---- Workers ---- */

TEST(every_team_runs_once_however_they_are_shared_out) {
  unsigned heavy_result = 1;
  for (int i = 0; i < 100000; ++i) heavy_result = heavy_result * 1664525U + 1013904223U;
  const char *const names[] = {"cpu,workers=1", "cpu,workers=2", "cpu,workers=7"};
  for (size_t i = 0; i < COUNT(names); ++i) {
    pnt_device *owner = open_device(names[i]);
    pnt_kernel *kernel = kernel_from(owner, uneven_source, NULL);
    pnt_buffer *out = new_buffer(owner, PNT_U32, 5000);
    for (int teams = 1; teams < 5000; teams = 3 * teams + 1) {
      for (int heavy = 0; heavy <= 20; heavy += 20) {
        OK(pnt_buffer_fill(out, 0, 5000, &(unsigned){0}, NULL));
        OK(PNT_LAUNCH(kernel, NULL, teams, heavy, out));
        const unsigned *results = pnt_buffer_native(out, NULL);
        for (int team = 0; team <= teams; ++team)
          assert_int_equal(results[team], team == teams ? 0 : team < heavy ? heavy_result : 1);
      }
    }
  }
}

TEST(launches_work_inside_a_parallel_region) {
  enum { CALLERS = 3, TEAMS = 9, SIZE = 5000 };
  pnt_device *owner = open_device("cpu,workers=3");
  pnt_kernel *kernel = load_with(owner, "mirror", PNT_SPECIALIZE_NEVER);
  pnt_buffer *outs[CALLERS];
  for (int i = 0; i < CALLERS; ++i) outs[i] = new_ints(owner, TEAMS, 0);
  int failures = 0;
#pragma omp parallel for num_threads(CALLERS) reduction(+ : failures)
  for (int i = 0; i < CALLERS; ++i) failures += PNT_LAUNCH(kernel, NULL, TEAMS, SIZE + i, outs[i]) != PNT_OK;
  assert_int_equal(failures, 0);
  for (int i = 0; i < CALLERS; ++i)
    for (int team = 0; team < TEAMS; ++team) assert_int_equal(int_at(outs[i], team), mirror_result(team, SIZE + i));
}

TEST(launches_work_in_a_forked_child) {
  pnt_device *owner = open_device("cpu,workers=2");
  pnt_kernel *kernel = load_with(owner, "mirror", PNT_SPECIALIZE_NEVER);
  pnt_buffer *out = new_ints(owner, 8, 0);
  check_mirror(kernel, out, 10);
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const int *results = pnt_buffer_native(out, NULL);
    _exit(PNT_LAUNCH(kernel, NULL, 8, 20, out) == PNT_OK && results[7] == mirror_result(7, 20) ? 0 : 1);
  }
  int ending = -1;
  assert_int_equal(waitpid(child, &ending, 0), child);
  assert_int_equal(ending, 0);
}

/* ---- Memory ---- */

TEST(scratch_may_be_gigabytes) {
  if (pnt_device_get_info(device)->memory_bytes < UINT64_C(6) << 30) skip();
  pnt_kernel *kernel = load("ends");
  pnt_buffer *out = new_ints(device, 4, 0);
  OK(PNT_LAUNCH(kernel, NULL, 1, (INT64_C(4) << 30) + 1, out));
  assert_int_equal(int_at(out, 0), 12);
  OK(PNT_LAUNCH(kernel, NULL, 4, 1 << 30, out));
  assert_int_equal(int_at(out, 3), 12);
}

TEST(large_buffers_start_on_a_page) {
  assert_int_equal((uintptr_t)pnt_buffer_native(new_buffer(device, PNT_F32, 1 << 16), NULL) % 4096, 0);
  assert_int_equal((uintptr_t)pnt_buffer_native(new_buffer(device, PNT_I8, 1), NULL) % 64, 0);
}

TEST(fewer_teams_run_when_memory_is_short) {
  enum { SIZE = 1 << 14, BYTES = SIZE * sizeof(int) };
  pnt_device *owner = open_device("cpu,workers=8");
  pnt_stream *stream = pnt_device_stream(owner);
  pnt_kernel *kernel = load_with(owner, "mirror_pooled", PNT_SPECIALIZE_NEVER);
  pnt_buffer *out = new_ints(owner, 16, 0);
  spies.largest_aligned = (size_t)3 * BYTES;
  check_mirror(kernel, out, SIZE);
  assert_int_equal(pnt_stream_pool_bytes(stream), 2 * BYTES);
  long allocations = spies.allocations;
  check_mirror(kernel, out, SIZE);
  assert_int_equal(spies.allocations, allocations);

  FAILS(PNT_LAUNCH(kernel, NULL, 16, 4L * SIZE, out), PNT_ERROR_MEMORY, "'cells'", "262144", "kernels.okl:");
  FAILS(PNT_LAUNCH(load_with(owner, "ends", PNT_SPECIALIZE_NEVER), NULL, 1, 1 << 20, out), PNT_ERROR_MEMORY, "'huge'");
  check_mirror(kernel, out, SIZE / 2);

  /* A buffer that does not fit at first gets the pool's memory. */
  spies.failing_allocation = spies.allocations + 1;
  new_buffer(owner, PNT_I8, BYTES);
  assert_int_equal(pnt_stream_pool_bytes(stream), 0);
}

static pnt_status from_open_to_result(int *result) {
  pnt_device *owner = NULL;
  pnt_program *program = NULL;
  pnt_kernel *kernel = NULL;
  pnt_buffer *out = NULL;
  pnt_plan *plan = NULL;
  pnt_launch_options options = {0};
  pnt_status status = pnt_device_open("cpu", &owner);
  if (!status) status = pnt_program_from_string(owner, shared_kernels, NULL, &program);
  if (!status) status = pnt_program_kernel(program, "mirror", &kernel);
  if (!status) status = pnt_stream_create(owner, &options.stream);
  if (!status) status = pnt_event_create(owner, &options.event);
  if (!status) status = pnt_buffer_create(owner, PNT_I32, 2, &out);
  if (!status) status = pnt_kernel_plan(kernel, NULL, (pnt_arg[]){pnt_arg_int(2), pnt_arg_int(10), {0}}, 3, &plan);
  if (!status) status = PNT_LAUNCH(kernel, &options, 2, 10, out);
  if (!status) status = pnt_buffer_read(out, 1, 1, result, NULL);
  pnt_device_free(owner);
  pnt_program_free(program);
  pnt_plan_free(plan);
  pnt_buffer_free(out);
  pnt_stream_free(options.stream);
  pnt_event_free(options.event);
  return status;
}

TEST(any_allocation_may_fail) {
  int result = 0;
  OK(from_open_to_result(&result));
  int failures = 0;
  for (long victim = 1; spies.allocations >= spies.failing_allocation; ++victim) {
    spies.failing_allocation = spies.allocations + victim;
    result = 0;
    pnt_status status = from_open_to_result(&result);
    if (status == PNT_OK) assert_int_equal(result, mirror_result(1, 10));
    else FAILS(status, PNT_ERROR_MEMORY, "memory");
    failures += status != PNT_OK;
  }
  assert_true(failures >= 10);
}

int run_cpu(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_missing_compiler_is_a_clear_status),
      CASE(rejected_code_is_kept_and_called_our_bug),
      CASE(a_host_may_ignore_its_children_or_lack_a_temporary_folder),
      CASE(kernels_of_one_name_stay_apart),
      CASE(fast_maths_leaves_the_hosts_arithmetic_alone),
      CASE(every_team_runs_once_however_they_are_shared_out),
      CASE(launches_work_inside_a_parallel_region),
      CASE(launches_work_in_a_forked_child),
      CASE(scratch_may_be_gigabytes),
      CASE(large_buffers_start_on_a_page),
      CASE(fewer_teams_run_when_memory_is_short),
      CASE(any_allocation_may_fail),
  };
  return strncmp(device_name, "cpu", 3) == 0 ? cmocka_run_group_tests_name("cpu", tests, NULL, NULL) : 0;
}
