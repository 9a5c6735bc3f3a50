/* The contract of device/device.h, on any GPU back end: a double, or a real driver. */
#include "rig.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1000, THREADS = 64, STATIC_BYTES = 1024 };

static rig shared_rig, *const r = &shared_rig;
static void *add, *reverse;

static int open_rig(void **state) {
  (void)state;
  rig_open(r, 0);
  add = rig_load(r, "int n", false, "out[BLOCK * BLOCK_SIZE + THREAD] += n;");
  /* Fills n dynamic words and 256 static ones, and sums what other threads wrote. */
  reverse = rig_load(r, "int n", true,
                     "SHARED int fixed[256];\n"
                     "IN_SHARED int *words = (IN_SHARED int *)dynamic;\n"
                     "for (int i = THREAD; i < 256; i += BLOCK_SIZE) fixed[i] = 7 * i;\n"
                     "for (int i = THREAD; i < n; i += BLOCK_SIZE) words[i] = i;\n"
                     "BARRIER;\n"
                     "out[THREAD] = fixed[255 - THREAD] + (THREAD < n ? words[n - 1 - THREAD] : 0);");
  return 0;
}

static int close_rig(void **state) {
  (void)state;
  backend->unload(r->self, add);
  backend->unload(r->self, reverse);
  rig_close(r);
  int (*live_objects)(void) = NULL;
  *(void **)&live_objects = rig_double_function("double_live_objects");
  /* cmocka does not count a failed teardown. */
  if (live_objects && live_objects() != 0) abort();
  return 0;
}

static void *iota(int values[COUNT]) {
  for (int i = 0; i < COUNT; i++) values[i] = i;
  void *memory = rig_allocate(r, COUNT * sizeof(int));
  rig_write(r, memory, values, COUNT * sizeof(int));
  return memory;
}

static void target_is_filled(void **state) {
  (void)state;
  const pnt_target *target = &r->info.target;
  assert_true(*r->info.description && target->units > 0 && target->max_allocation > 0);
  assert_in_range(target->max_allocation, 1, target->memory_bytes);
  assert_in_range(target->static_shared_bytes, 16000, target->shared_bytes);
  assert_in_range(target->max_param_bytes, 1024, 1 << 16);
  for (int axis = 0; axis < 3; axis++) {
    assert_in_range(target->max_block_axis[axis], 1, target->max_block);
    assert_in_range(target->max_grid[axis], 65535, INT32_MAX);
  }
  if (!toolchain) {
    assert_true(target->warp == 1 && *r->info.identity && !*target->arch);
    return;
  }
  assert_true(target->warp == 32 || target->warp == 64);
  assert_true(target->unit_shared_bytes >= target->shared_bytes + target->reserved_shared_bytes);
  assert_true(target->unit_threads >= target->max_block && target->unit_blocks > 0 && target->shared_granule > 0);
  assert_memory_equal(target->arch, backend == &pnt_backend_cuda ? "sm_" : "gfx", 3);
}

static void overlapping_copies_move(void **state) {
  (void)state;
  static const size_t ends[][2] = {{0, 3}, {3, 0}, {5, 5}, {0, 500}, {499, 0}};
  int values[COUNT], found[COUNT];
  void *memory = iota(values);
  for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
    pnt_place to = {memory, ends[i][0] * sizeof(int), NULL}, from = {memory, ends[i][1] * sizeof(int), NULL};
    assert_ok(backend->copy(r->self, r->stream, to, from, 500 * sizeof(int)));
    memmove(values + ends[i][0], values + ends[i][1], 500 * sizeof(int));
  }
  rig_read(r, memory, found, sizeof found);
  assert_memory_equal(found, values, sizeof found);
  backend->release(r->self, memory, NULL);
}

static void fills_of_every_size_keep_to_their_range(void **state) {
  (void)state;
  static const char *const elements[] = {"a", "bc", "defg", "hijklmno", "pqrspqrs"};
  static const size_t counts[] = {1, 2, 37, 64};
  for (size_t i = 0; i < sizeof elements / sizeof *elements; i++)
    for (size_t j = 0; j < sizeof counts / sizeof *counts; j++) {
      int values[COUNT], found[COUNT];
      size_t size = strlen(elements[i]);
      void *memory = iota(values);
      assert_ok(backend->fill(r->self, r->stream, (pnt_place){memory, 3 * size, NULL}, elements[i], size, counts[j]));
      for (size_t k = 0; k < counts[j]; k++) memcpy((char *)values + (3 + k) * size, elements[i], size);
      rig_read(r, memory, found, sizeof found);
      assert_memory_equal(found, values, sizeof found);
      backend->release(r->self, memory, NULL);
    }
}

static void pinned_memory_serves_host_and_kernel(void **state) {
  (void)state;
  void *host = NULL, *pinned = NULL;
  int values[COUNT], nine = 9;
  void *memory = iota(values);
  assert_ok(backend->allocate(r->self, sizeof values, &host, &pinned));
  int *seen = host;
  for (int round = 1; round <= 2; round++) {
    for (int i = 0; i < COUNT; i++) seen[i] = round * i;
    assert_ok(rig_launch(r, add, 1, THREADS, -1, pinned, 5));
    assert_ok(backend->stream_wait(r->self, r->stream));
    for (int i = 0; i < COUNT; i++) assert_int_equal(seen[i], round * i + (i < THREADS ? 5 : 0));
  }

  seen[1] = -1;
  assert_ok(backend->copy(r->self, r->stream, (pnt_place){memory, 0, NULL}, (pnt_place){pinned, 4, NULL}, 4));
  assert_ok(backend->copy(r->self, r->stream, (pnt_place){pinned, 400, NULL}, (pnt_place){memory, 0, NULL}, 8));
  assert_ok(backend->fill(r->self, r->stream, (pnt_place){pinned, 408, NULL}, &nine, sizeof nine, 1));
  assert_ok(backend->stream_wait(r->self, r->stream));
  assert_memory_equal(seen + 99, ((int[]){198, -1, 1, 9, 206}), 5 * sizeof(int));
  backend->release(r->self, pinned, host);
  backend->release(r->self, memory, NULL);
}

static void arguments_arrive_with_their_padding(void **state) {
  (void)state;
  void *function = rig_load(r, "char a, long b, short c, BUFFER(none), float d", false,
                            "out[0] = a; out[1] = (int)(b >> 32); out[2] = c; out[3] = !none; out[4] = (int)d;");
  int values[COUNT];
  void *memory = iota(values);
  const pnt_backend_arg args[] = {{.memory = memory, .offset = sizeof(int)},
                                  {.value = &(char){11}, .size = 1, .align = 1},
                                  {.value = &(int64_t){INT64_C(12) << 32}, .size = 8, .align = 8},
                                  {.value = &(short){13}, .size = 2, .align = 2},
                                  {.memory = NULL},
                                  {.value = &(float){15}, .size = 4, .align = 4}};
  const pnt_backend_launch launch = {
      .function = function, .args = args, .arg_count = 6, .grid = {1, 1, 1}, .block = {1, 1, 1}};
  assert_ok(backend->launch(r->self, r->stream, &launch));
  backend->unload(r->self, function);
  rig_read(r, memory, values, sizeof values);
  assert_memory_equal(values, ((int[]){0, 11, 12, 13, 1, 15, 6}), 7 * sizeof(int));
  backend->release(r->self, memory, NULL);
}

static void shared_memory_runs_up_to_the_limit(void **state) {
  (void)state;
  const int64_t most = r->info.target.shared_bytes - STATIC_BYTES, sizes[] = {0, 4, most, INT64_C(48) * 1024, 400};
  int found[THREADS];
  void *memory = rig_allocate(r, sizeof found);
  for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    if (sizes[i] > most) continue;
    int n = (int)(sizes[i] / 4);
    assert_ok(rig_launch(r, reverse, 1, THREADS, sizes[i], memory, n));
    rig_read(r, memory, found, sizeof found);
    for (int t = 0; t < THREADS; t++) assert_int_equal(found[t], 7 * (255 - t) + (t < n ? n - 1 - t : 0));
  }
  assert_fails(rig_launch(r, reverse, 1, THREADS, most + 64, memory, 0), PNT_ERROR_LIMIT, "bytes of shared memory");
  backend->release(r->self, memory, NULL);
}

static void too_large_a_block_or_grid_is_refused(void **state) {
  (void)state;
  const pnt_target *target = &r->info.target;
  assert_fails(rig_launch(r, add, 1, target->max_block + 1, -1, NULL, 0), PNT_ERROR_LIMIT, "threads");
  if (toolchain)
    assert_fails(rig_launch(r, add, 1, RIG_LAUNCH_BOUND + 1, -1, NULL, 0), PNT_ERROR_LIMIT, "limit of 128");
  if (target->max_grid_threads) assert_fails(rig_launch(r, add, INT32_MAX, 4, -1, NULL, 0), PNT_ERROR_LIMIT, "axis 0");
}

static void events_order_streams(void **state) {
  (void)state;
  rig other = *r;
  void *start = NULL, *end = NULL;
  int values[COUNT];
  void *memory = iota(values);
  assert_ok(backend->stream_create(r->self, &other.stream));
  for (int round = 1; round <= 2; round++) {
    assert_ok(backend->event_record(r->self, r->stream, &start));
    assert_ok(rig_launch(r, add, 2, THREADS, -1, memory, 10));
    assert_ok(backend->event_record(r->self, r->stream, &end));
    assert_ok(backend->stream_wait_event(r->self, other.stream, end));
    rig_read(&other, memory, values, sizeof values);
    assert_int_equal(values[100], 100 + 10 * round);
  }

  bool done = false;
  double milliseconds = -1;
  assert_ok(backend->event_record(r->self, other.stream, &end));
  while (!done) assert_ok(backend->event_query(r->self, end, false, &done));
  assert_ok(backend->event_query(r->self, start, true, &done));
  assert_ok(backend->event_elapsed(r->self, start, end, &milliseconds));
  assert_true(done && milliseconds >= 0);
  backend->event_destroy(r->self, start);
  backend->event_destroy(r->self, end);
  backend->stream_destroy(r->self, other.stream);
  backend->release(r->self, memory, NULL);
}

static void memory_may_be_released_under_queued_work(void **state) {
  (void)state;
  int values[COUNT];
  void *memory = iota(values);
  assert_ok(rig_launch(r, add, 1, THREADS, -1, memory, 1));
  assert_ok(
      backend->copy(r->self, r->stream, (pnt_place){.host = values}, (pnt_place){.memory = memory}, sizeof values));
  backend->release(r->self, memory, NULL);
  assert_ok(backend->stream_wait(r->self, r->stream));
  assert_int_equal(values[3], 4);
}

typedef struct launcher {
  rig own;
  void *memory;
  int step;
  pnt_status status;
  pthread_t thread;
} launcher;

enum { LAUNCHERS = 4, LAUNCHES = 50 };

static void *launch_many(void *argument) {
  launcher *self = argument;
  for (int i = 0; i < LAUNCHES && self->status == PNT_OK; i++)
    self->status = rig_launch(&self->own, add, 1, THREADS, -1, self->memory, self->step);
  return NULL;
}

static void threads_launch_one_function_at_once(void **state) {
  (void)state;
  launcher launchers[LAUNCHERS];
  int values[COUNT];
  for (int i = 0; i < LAUNCHERS; i++) {
    launchers[i] = (launcher){.own = *r, .memory = iota(values), .step = i + 1};
    assert_ok(backend->stream_create(r->self, &launchers[i].own.stream));
  }
  for (int i = 0; i < LAUNCHERS; i++)
    assert_int_equal(pthread_create(&launchers[i].thread, NULL, launch_many, &launchers[i]), 0);
  for (int i = 0; i < LAUNCHERS; i++) pthread_join(launchers[i].thread, NULL);
  for (int i = 0; i < LAUNCHERS; i++) {
    assert_int_equal(launchers[i].status, PNT_OK);
    rig_read(&launchers[i].own, launchers[i].memory, values, sizeof values);
    assert_int_equal(values[5], 5 + LAUNCHES * (i + 1));
    backend->stream_destroy(r->self, launchers[i].own.stream);
    backend->release(r->self, launchers[i].memory, NULL);
  }
}

static void rejected_text_gives_the_compilers_words(void **state) {
  (void)state;
  pnt_blob binary;
  assert_fails(rig_compile(r, "int n", false, "out[0] = never_declared;", &binary), PNT_ERROR_INTERNAL,
               "never_declared");
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(target_is_filled),
      cmocka_unit_test(overlapping_copies_move),
      cmocka_unit_test(fills_of_every_size_keep_to_their_range),
      cmocka_unit_test(pinned_memory_serves_host_and_kernel),
      cmocka_unit_test(arguments_arrive_with_their_padding),
      cmocka_unit_test(shared_memory_runs_up_to_the_limit),
      cmocka_unit_test(too_large_a_block_or_grid_is_refused),
      cmocka_unit_test(events_order_streams),
      cmocka_unit_test(memory_may_be_released_under_queued_work),
      cmocka_unit_test(threads_launch_one_function_at_once),
      cmocka_unit_test(rejected_text_gives_the_compilers_words),
  };
  rig_choose(argc, argv);
  return cmocka_run_group_tests(tests, open_rig, close_rig);
}
