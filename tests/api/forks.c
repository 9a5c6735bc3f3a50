/* The child of a fork has one of its parent's threads, and all of their locks and half-done work. */
#include "spies.h"
#include "support.h"

#include <pthread.h>

enum { TEAMS = 8 };

/* clang-format off */
static const char template_source[] = SOURCE(
  template <int N> __global__ void put(int *out) { out[threadIdx.x] = N; });
/* clang-format on */

static pnt_device *owner;
static pnt_program *program;
static pnt_kernel *kernel;
static pnt_buffer *out;

static void use_two_workers(pnt_specialize policy) {
  owner = open_device("cpu,workers=2");
  kernel = load_with(owner, "mirror", policy);
  out = new_ints(owner, TEAMS, 0);
}

static void check_mirror(int size) {
  OK(PNT_LAUNCH(kernel, NULL, TEAMS, size, out));
  for (int team = 0; team < TEAMS; ++team) assert_int_equal(int_at(out, (size_t)team), mirror_result(team, size));
}

/* A child shares out a long launch, and runs a short one by itself. */
static void launch_long_and_short(void) {
  for (int round = 0; round < 3; ++round) check_mirror(200000);
  for (int round = 0; round < 30; ++round) check_mirror(3);
}

static void launch_and_fork_again(void) {
  launch_long_and_short();
  assert_int_equal(ending_of_child(launch_long_and_short), 0);
}

TEST(a_child_uses_its_parents_handles) {
  use_two_workers(PNT_SPECIALIZE_NEVER);
  launch_long_and_short();
  assert_int_equal(ending_of_child(launch_and_fork_again), 0);
  launch_long_and_short();
}

static void open_and_launch(void) {
  use_two_workers(PNT_SPECIALIZE_NEVER);
  launch_long_and_short();
}

int openmp_host_main(void) {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  ++threads;
  return threads > 0 && ending_of_child(open_and_launch) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

TEST(a_child_opens_the_first_device_of_a_host_that_used_openmp) {
  assert_int_equal(ending_of(start_self("--openmp-host")), 0);
}

/* ---- In the middle of another thread's work ---- */

static void (*interruption)(void); /* what the child does */
static int ending;

static void *fork_and_wait(void *data) {
  ending = ending_of_child(interruption);
  return data;
}

/* The calling thread keeps its locks meanwhile. */
static void fork_from_another_thread(void) {
  pthread_t thread;
  spies.before_process = NULL;
  pnt_log_set(NULL, NULL);
  ending = -1;
  if (pthread_create(&thread, NULL, fork_and_wait, NULL) == 0) pthread_join(thread, NULL);
}

static void launch_one_shape(void) { check_mirror(10); }

TEST(a_child_builds_the_variant_that_a_lost_thread_was_building) {
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  use_two_workers(PNT_SPECIALIZE_AUTO);
  interruption = launch_one_shape;
  ending = -1;
  spies.before_process = fork_from_another_thread;
  launch_one_shape();
  assert_int_equal(ending, 0);
}

static void launch_an_instance(void) {
  OK(pnt_program_kernel(program, "put<7>", &kernel));
  OK(PNT_LAUNCH(kernel, (&(pnt_launch_options){.grid = {1}, .block = {TEAMS}}), out));
  assert_int_equal(int_at(out, TEAMS - 1), 7);
}

static void fork_at_a_dump(pnt_log_level level, const char *message, void *user) {
  (void)level, (void)message, (void)user;
  fork_from_another_thread();
}

TEST(a_child_parses_the_kernel_that_a_lost_thread_was_parsing) {
  OK(pnt_program_from_string(device, template_source, &(pnt_build_options){.dump_after = "all"}, &program));
  kept_program(program);
  out = new_ints(device, TEAMS, 0);
  interruption = launch_an_instance;
  ending = -1;
  pnt_log_set(fork_at_a_dump, NULL);
  launch_an_instance();
  assert_int_equal(ending, 0);
}

/* ---- At any moment ---- */

static atomic_bool is_over;
static atomic_int faults;
static pnt_event *event;
static pnt_kernel *rows;
static pnt_buffer *lengths;

/* Takes every lock that a call on the CPU has. */
static void use_everything(pnt_buffer *own) {
  pnt_launch_options options = {.event = event, .scratch[0].per_team = 8};
  faults += PNT_LAUNCH(rows, &options, 1, lengths, own) != PNT_OK;
  faults += pnt_event_wait(event) != PNT_ERROR_SCRATCH;
  pnt_status status = pnt_stream_wait(pnt_device_stream(owner)); /* another thread may have heard of the failure */
  faults += status != PNT_OK && status != PNT_ERROR_SCRATCH;
  faults += pnt_stream_create(owner, &options.stream) != PNT_OK;
  pnt_stream_free(options.stream);
  pnt_log_set(NULL, NULL);
}

static void load_a_program(pnt_buffer *own) {
  pnt_program *made = NULL;
  pnt_kernel *add = NULL;
  faults += pnt_program_from_string(owner, shared_kernels, NULL, &made) || pnt_program_kernel(made, "add", &add) ||
            PNT_LAUNCH(add, NULL, 1, 1, own);
  pnt_program_free(made);
}

typedef struct busybody {
  pthread_t thread;
  void (*work)(pnt_buffer *own);
  pnt_buffer *own;
} busybody;

static void *keep_busy(void *data) {
  const busybody *self = data;
  while (!is_over) self->work(self->own);
  return NULL;
}

static void do_both(void) {
  use_everything(out);
  load_a_program(out);
  assert_int_equal(faults, 0);
}

TEST(a_fork_may_come_at_any_moment) {
  if (IS_SANITIZED) skip(); /* the sanitizers' own locks do not survive it */
  set_env("PANTILE_VERIFY", NULL);
  owner = open_device("cpu,workers=1");
  rows = load_with(owner, "rows", PNT_SPECIALIZE_NEVER);
  lengths = new_ints(owner, 1, 100);
  out = new_ints(owner, 1, 0);
  event = new_event(owner);
  do_both();
  busybody others[] = {{.work = use_everything}, {.work = use_everything}, {.work = load_a_program}};
  for (size_t i = 0; i < COUNT(others); ++i) others[i].own = new_ints(owner, 1, 0);
  for (size_t i = 0; i < COUNT(others); ++i)
    assert_int_equal(pthread_create(&others[i].thread, NULL, keep_busy, &others[i]), 0);
  ending = 0;
  for (int round = 0; round < (is_long_run() ? 500 : 40) && ending == 0; ++round) ending = ending_of_child(do_both);
  is_over = true;
  for (size_t i = 0; i < COUNT(others); ++i) pthread_join(others[i].thread, NULL);
  assert_int_equal(ending, 0);
  assert_int_equal(faults, 0);
}

int run_forks(void) {
  const struct CMUnitTest tests[] = {
      CASE(a_child_uses_its_parents_handles),
      CASE(a_child_opens_the_first_device_of_a_host_that_used_openmp),
      CASE(a_child_builds_the_variant_that_a_lost_thread_was_building),
      CASE(a_child_parses_the_kernel_that_a_lost_thread_was_parsing),
      CASE(a_fork_may_come_at_any_moment),
  };
  return strncmp(device_name, "cpu", 3) == 0 ? cmocka_run_group_tests_name("forks", tests, NULL, NULL) : 0;
}
