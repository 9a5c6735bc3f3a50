/* What is particular to the CPU: its compiler, its loader, its workers and the host's memory. */
#include "spies.h"
#include "support.h"

#include <float.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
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

static void use_compiler(const char *commands) {
  char script[512];
  snprintf(script, sizeof script, "#!/bin/sh\n%s\n", commands);
  const char *compiler = write_temporary("compiler", script);
  assert_int_equal(chmod(compiler, 0700), 0);
  set_env("PANTILE_CC", compiler);
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  set_env("TMPDIR", temporary(""));
}

TEST(rejected_code_is_kept_and_called_our_bug) {
  use_compiler("echo 'error: not to my taste' >&2; exit 1");
  FAILS(PNT_LAUNCH(constant_kernel("VALUE=31337"), NULL, NULL), PNT_ERROR_INTERNAL, "'constant'", "bug in Pantile",
        "not to my taste", "kept in ", "output in ");
  assert_true(file_holds(strstr(pnt_last_error(), "kept in ") + strlen("kept in "), "31337"));
  assert_true(file_holds(strstr(pnt_last_error(), "output in ") + strlen("output in "), "not to my taste"));
}

/* These are the words of gcc, clang and ld. */
TEST(a_compiler_without_room_is_not_our_bug) {
  pnt_kernel *kernel = constant_kernel("VALUE=3");
  set_env("LC_ALL", "de_DE.UTF-8");
  use_compiler("[ $LC_ALL = C ] && echo 'ld: final link failed: No space left on device' >&2; exit 1");
  FAILS(PNT_LAUNCH(kernel, NULL, NULL), PNT_ERROR_FILE, "No space left", "TMPDIR");
  use_compiler("echo 'gcc: fatal error: Killed signal terminated program cc1' >&2; exit 1");
  FAILS(PNT_LAUNCH(kernel, NULL, NULL), PNT_ERROR_UNAVAILABLE, "Killed");
  use_compiler("echo 'cc1: out of memory allocating 65536 bytes' >&2; exit 1");
  FAILS(PNT_LAUNCH(kernel, NULL, NULL), PNT_ERROR_MEMORY, "out of memory");
  assert_int_equal(count_files(temporary("pantile-*")), 0);
}

/* Each file in turn is the one that does not fit. */
static void raise_the_file_size_limit(void) {
  pnt_buffer *out = new_ints(device, 1, 0);
  pnt_kernel *kernel = constant_kernel("VALUE=4");
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
  pnt_status status = PNT_ERROR_FILE;
  for (limit.rlim_cur = 64; status == PNT_ERROR_FILE && limit.rlim_cur < 1 << 20; limit.rlim_cur *= 2) {
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    status = PNT_LAUNCH(kernel, NULL, out);
  }
  OK(status);
  assert_int_equal(int_at(out, 0), 4);
}

TEST(a_limit_on_file_size_is_a_status) {
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  set_env("TMPDIR", temporary(""));
  assert_int_equal(ending_of_child(raise_the_file_size_limit), 0);
  assert_int_equal(count_files(temporary("pantile-*")), 0);
}

TEST(one_crash_of_the_compiler_does_not_slow_a_kernel_for_good) {
  set_env("PANTILE_VERIFY", NULL);
  use_compiler("mkdir \"$0.ran\" 2>/dev/null && kill -SEGV $$; exec cc \"$@\"");
  pnt_buffer *out = new_ints(device, 16, 0);
  const long builds[] = {2, 1, 0};
  for (int run = 0; run < 3; ++run) {
    long processes = spies.processes;
    OK(PNT_LAUNCH(load("add"), NULL, 16, 1, out));
    assert_int_equal(int_at(out, 15), run + 1);
    assert_int_equal(spies.processes - processes, builds[run]);
  }
  assert_int_equal(occurrences(logged(), "without optimisation"), 1);
}

/* Without the sticky bit, others could swap the compiler's folder for their own. */
TEST(the_compiler_avoids_a_folder_that_others_can_change) {
  use_compiler("echo \"$TMPDIR $*\" >\"$0.words\"; exec cc \"$@\"");
  const char *common = temporary("common");
  assert_int_equal(mkdir(common, 0700), 0);
  set_env("TMPDIR", common);
  for (int is_sticky = 0; is_sticky < 2; ++is_sticky) {
    assert_int_equal(chmod(common, is_sticky ? 01777 : 0777), 0);
    OK(pnt_kernel_prepare(constant_kernel(is_sticky ? "VALUE=5" : "VALUE=6"), NULL, NULL, 0));
    assert_int_equal(file_holds(temporary("compiler.words"), common), is_sticky);
  }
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
  spies_sabotage((sabotage){.calls = SPY_HEAP, .victim = 1});
  new_buffer(owner, PNT_I8, BYTES);
  assert_int_equal(pnt_stream_pool_bytes(stream), 0);
}

int run_cpu(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_missing_compiler_is_a_clear_status),
      CASE(rejected_code_is_kept_and_called_our_bug),
      CASE(a_compiler_without_room_is_not_our_bug),
      CASE(a_limit_on_file_size_is_a_status),
      CASE(one_crash_of_the_compiler_does_not_slow_a_kernel_for_good),
      CASE(the_compiler_avoids_a_folder_that_others_can_change),
      CASE(a_host_may_ignore_its_children_or_lack_a_temporary_folder),
      CASE(kernels_of_one_name_stay_apart),
      CASE(fast_maths_leaves_the_hosts_arithmetic_alone),
      CASE(every_team_runs_once_however_they_are_shared_out),
      CASE(launches_work_inside_a_parallel_region),
      CASE(scratch_may_be_gigabytes),
      CASE(large_buffers_start_on_a_page),
      CASE(fewer_teams_run_when_memory_is_short),
  };
  return strncmp(device_name, "cpu", 3) == 0 ? cmocka_run_group_tests_name("cpu", tests, NULL, NULL) : 0;
}
