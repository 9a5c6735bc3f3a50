/* Many threads on one kernel. cmocka's checks belong to the main thread, so the others only count what went wrong. */
#include "spies.h"
#include "support.h"

#include <pthread.h>

enum { THREADS = 8, ROUNDS = 8, TEAMS = 6 };

typedef struct worker {
  pthread_t thread;
  int number, faults;
  pnt_kernel *kernel;
  pnt_stream *stream;
  pnt_event *event;
  pnt_buffer *lengths, *out;
} worker;

static void expect(worker *self, pnt_status got, pnt_status expected) {
  if (got == expected) return;
  fprintf(stderr, "thread %d got status %d: %s\n", self->number, got, pnt_last_error());
  ++self->faults;
}

static void run_workers(void *(*work)(void *), pnt_kernel *kernel, int stream_count) {
  worker workers[THREADS];
  for (int i = 0; i < THREADS; ++i)
    workers[i] = (worker){.number = i,
                          .kernel = kernel,
                          .stream = i < stream_count ? new_stream(device) : workers[i % stream_count].stream,
                          .event = new_event(device),
                          .lengths = new_ints(device, TEAMS, 2 + 2 * i),
                          .out = new_ints(device, TEAMS, -2)};
  for (int i = 0; i < THREADS; ++i) assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  for (int i = 0; i < THREADS; ++i) pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < THREADS; ++i) assert_int_equal(workers[i].faults, 0);
}

/* Sizes keep growing, so that pools are regrown while other threads' launches use them. */
static void *mirror_growing_sizes(void *data) {
  worker *self = data;
  for (int round = 0; round < ROUNDS; ++round) {
    int size = 300 * round + 7 * self->number + 1;
    int results[TEAMS] = {0};
    expect(self, PNT_LAUNCH(self->kernel, &(pnt_launch_options){.stream = self->stream}, TEAMS, size, self->out),
           PNT_OK);
    expect(self, pnt_buffer_read(self->out, 0, TEAMS, results, self->stream), PNT_OK);
    if (round % THREADS == self->number) expect(self, pnt_stream_pool_trim(self->stream), PNT_OK);
    expect(self, pnt_stream_wait(self->stream), PNT_OK);
    for (int team = 0; team < TEAMS; ++team) self->faults += results[team] != mirror_result(team, size);
  }
  return NULL;
}

TEST(scratch_never_collides) {
  for (int streams = 1; streams <= THREADS; streams *= 2) {
    run_workers(mirror_growing_sizes, load("mirror_pooled"), streams);
    if (on_cpu()) run_workers(mirror_growing_sizes, load_with(device, "mirror", PNT_SPECIALIZE_AUTO), streams);
  }
}

/* Only thread 0 has room for its rows. */
static void *fail_in_own_way(void *data) {
  worker *self = data;
  pnt_launch_options options = {.stream = self->stream, .event = self->event, .scratch[0].per_team = 8};
  for (int round = 0; round < ROUNDS; ++round) {
    pnt_scratch needed[2];
    expect(self, PNT_LAUNCH(self->kernel, &options, TEAMS, self->lengths, self->out), PNT_OK);
    expect(self, pnt_event_wait(self->event), self->number ? PNT_ERROR_SCRATCH : PNT_OK);
    pnt_last_scratch_needed(needed);
    self->faults += needed[0].per_team != (self->number ? 8 + 8 * (uint64_t)self->number : 0);
  }
  return NULL;
}

TEST(each_thread_sees_its_own_failure) { run_workers(fail_in_own_way, load("rows"), 1); }

static void *add_once(void *data) {
  worker *self = data;
  expect(self, PNT_LAUNCH(self->kernel, NULL, TEAMS, 1, self->out), PNT_OK);
  return NULL;
}

TEST(a_variant_is_built_once) {
  if (!on_cpu()) skip();
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  long processes = spies.processes;
  run_workers(add_once, load("add"), 1);
  assert_int_equal(spies.processes - processes, 1);
}

static worker bystander;

static void *launch_built_shape(void *data) {
  worker *self = data;
  expect(self, PNT_LAUNCH(self->kernel, NULL, 1, 10, self->out), PNT_OK);
  return NULL;
}

/* It runs in the middle of a build, which would never end if the bystander had to wait for it. */
static void launch_meanwhile(void) {
  spies.before_process = NULL;
  assert_int_equal(pthread_create(&bystander.thread, NULL, launch_built_shape, &bystander), 0);
  pthread_join(bystander.thread, NULL);
}

TEST(a_build_does_not_hold_up_built_variants) {
  if (!on_cpu()) skip();
  pnt_buffer *out = new_ints(device, 1, 0);
  bystander = (worker){.kernel = load_with(device, "mirror", PNT_SPECIALIZE_AUTO), .out = new_ints(device, 1, 0)};
  OK(PNT_LAUNCH(bystander.kernel, NULL, 1, 10, out));
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  spies.before_process = launch_meanwhile;
  OK(PNT_LAUNCH(bystander.kernel, NULL, 1, 20, out));
  assert_int_equal(int_at(bystander.out, 0), mirror_result(0, 10));
  assert_int_equal(int_at(out, 0), mirror_result(0, 20));
}

/* ---- Every kind of call at once, on shared handles ---- */

/* clang-format off */
static const char template_source[] = SOURCE(
  template <int N> __global__ void turn(int *out) {
    __shared__ int cells[N];
    cells[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = cells[N - 1 - threadIdx.x];
  });
/* clang-format on */

static pnt_device *owner;
static pnt_program *okl, *cuda;
static pnt_event *common_event;

static void launch_and_expect(worker *self, pnt_kernel *kernel, pnt_launch_options options, const pnt_arg *args,
                              size_t count, int first_element) {
  int value = -1;
  options.stream = self->stream;
  options.event = common_event;
  expect(self, pnt_kernel_launch(kernel, &options, args, count), PNT_OK);
  expect(self, pnt_event_wait(common_event), PNT_OK);
  expect(self, pnt_buffer_read(self->out, 0, 1, &value, self->stream), PNT_OK);
  expect(self, pnt_stream_wait(self->stream), PNT_OK);
  self->faults += value != first_element;
}

static void launch_and_ask(worker *self, int size) {
  const pnt_arg args[] = {pnt_arg_int(TEAMS), pnt_arg_int(size), pnt_arg_buffer(self->out)};
  pnt_plan *plan = NULL;
  char *text = NULL;
  expect(self, pnt_program_kernel(okl, "mirror_pooled", &self->kernel), PNT_OK);
  launch_and_expect(self, self->kernel, (pnt_launch_options){0}, args, 3, mirror_result(0, size));
  expect(self, pnt_kernel_plan(self->kernel, NULL, args, 3, &plan), PNT_OK);
  expect(self, pnt_kernel_text(self->kernel, NULL, args, 3, PNT_TEXT_SOURCE, &text), PNT_OK);
  expect(self, PNT_LAUNCH(self->kernel, NULL, TEAMS, -1, self->out), PNT_ERROR_SIZE);
  pnt_plan_free(plan);
  pnt_text_free(text);
}

static void launch_an_instance(worker *self, unsigned threads) {
  char name[32];
  snprintf(name, sizeof name, "turn<%u>", threads);
  expect(self, pnt_program_kernel(cuda, name, &self->kernel), PNT_OK);
  launch_and_expect(self, self->kernel, (pnt_launch_options){.grid = {1}, .block = {threads}},
                    (pnt_arg[]){pnt_arg_buffer(self->out)}, 1, (int)threads - 1);
}

static void save_and_load(worker *self, pnt_program *program) {
  char *bytes = NULL;
  size_t size = 0;
  pnt_program *copy = NULL;
  expect(self, pnt_program_bundle(program, &bytes, &size), PNT_OK);
  expect(self, pnt_program_from_bundle(owner, bytes, size, NULL, &copy), PNT_OK);
  pnt_program_free(copy);
  pnt_text_free(bytes);
}

static void *call_everything(void *data) {
  worker *self = data;
  for (int round = 0; round < 4; ++round) {
    expect(self, pnt_stream_create(owner, &self->stream), PNT_OK);
    expect(self, pnt_buffer_create(owner, PNT_I32, TEAMS, &self->out), PNT_OK);
    launch_and_ask(self, 10 + (round + self->number) % 3);
    launch_an_instance(self, 2 + (unsigned)(round + self->number) % 2);
    save_and_load(self, round % 2 ? okl : cuda);
    pnt_buffer_free(self->out);
    pnt_stream_free(self->stream);
  }
  return NULL;
}

static void call_everything_on(pnt_device *chosen) {
  owner = chosen;
  common_event = new_event(owner);
  OK(pnt_program_from_string(owner, shared_kernels, NULL, &okl));
  OK(pnt_program_from_string(owner, template_source, NULL, &cuda));
  kept_program(okl);
  kept_program(cuda);
  run_workers(call_everything, NULL, 1);
}

TEST(any_thread_may_call_anything) {
  if (!on_cpu() && !is_long_run()) skip();
  call_everything_on(device);
  if (on_cpu()) call_everything_on(open_device("check"));
}

GROUP(threads, CASE(scratch_never_collides), CASE(each_thread_sees_its_own_failure), CASE(a_variant_is_built_once),
      CASE(a_build_does_not_hold_up_built_variants), CASE(any_thread_may_call_anything))
