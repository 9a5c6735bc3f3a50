/* The doubles catch what they claim to: a suite that passes on them would otherwise prove nothing. */
#include "rig.h"

#include <stdlib.h>
#include <string.h>

enum { THREADS = 128, POISON = (int)0xCBCBCBCB };

static rig own_rig, *const r = &own_rig;
static int found[THREADS];

static pnt_status run(const char *body, int64_t dynamic_bytes) {
  rig_open(r, 0);
  void *memory = rig_allocate(r, sizeof found - sizeof(int));
  assert_ok(rig_launch(r, rig_load(r, "int n", true, body), 1, THREADS, dynamic_bytes, memory, 1));
  PNT_TRY(backend->stream_wait(r->self, r->stream));
  rig_read(r, memory, found, sizeof found - sizeof(int));
  return PNT_OK;
}

static void a_store_just_past_the_arena(void) {
  assert_fails(run("dynamic[100] = 1;", 100), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void a_load_far_past_the_arena(void) {
  assert_fails(run("out[0] = dynamic[200];", 100), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void a_store_just_past_a_buffer(void) {
  assert_fails(run("out[THREAD] = 1;", 0), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void a_misaligned_access(void) {
  assert_fails(run("*(int *)(dynamic + n) = 1;", 64), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void a_barrier_that_some_threads_miss(void) {
  assert_fails(run("if (THREAD < 100) BARRIER;", 0), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void threads_at_different_barriers(void) {
  assert_fails(run("if (THREAD < 64) BARRIER;\nelse BARRIER;", 0), PNT_ERROR_DEVICE, "a kernel faulted");
}

#define SHUFFLE_DOWN                                                                                                   \
  "#ifdef DOUBLE_HIP\n#define DOWN(v, n) __shfl_down(v, n, DOUBLE_WARP)\n"                                             \
  "#else\n#define DOWN(v, n) __shfl_down_sync(~0u, v, n, 32)\n#endif\n"

static void a_shuffle_that_some_lanes_miss(void) {
  assert_fails(run(SHUFFLE_DOWN "if (THREAD) out[0] = DOWN(n, 1);\nBARRIER;", 0), PNT_ERROR_DEVICE, "a kernel faulted");
}

static void shuffles_span_the_warp(void) {
  assert_ok(run(SHUFFLE_DOWN "int sum = THREAD;\n"
                             "for (int step = DOUBLE_WARP / 2; step; step /= 2) sum += DOWN(sum, step);\n"
                             "if (THREAD == 0) out[0] = sum;",
                0));
  int warp = r->info.target.warp;
  assert_int_equal(found[0], warp * (warp - 1) / 2);
}

static void the_second_model_has_its_own_limits(void) {
  setenv("PANTILE_DOUBLE_ARCH", backend == &pnt_backend_cuda ? "sm_75" : "gfx1030", 1);
  shuffles_span_the_warp();
  assert_true(r->info.target.warp == 32 && r->info.target.shared_bytes == 65536);
}

static const char reads_both_neighbours[] =
    "SHARED int fixed[128];\n"
    "fixed[THREAD] = dynamic[THREAD] = THREAD;\n"
    "if (THREAD == 5) out[0] = fixed[4], out[1] = fixed[6], out[2] = dynamic[6];";

static void a_missing_barrier_forwards(void) {
  assert_ok(run(reads_both_neighbours, THREADS));
  assert_memory_equal(found, ((int[]){4, POISON, POISON & 0xFF, POISON}), 4 * sizeof(int));
}

static void a_missing_barrier_in_reverse(void) {
  setenv("PANTILE_DOUBLE_ORDER", "reverse", 1);
  assert_ok(run(reads_both_neighbours, THREADS));
  assert_memory_equal(found, ((int[]){POISON, 6, 6}), 3 * sizeof(int));
}

static void a_missing_wait(void) {
  int value = 0, one = 1;
  void *other = NULL;
  rig_open(r, 0);
  void *memory = rig_allocate(r, sizeof value);
  assert_ok(backend->stream_create(r->self, &other));
  assert_ok(backend->fill(r->self, other, (pnt_place){.memory = memory}, &one, sizeof one, 1));
  rig_read(r, memory, &value, sizeof value);
  assert_int_equal(value, POISON);
}

static void too_much_static_memory_or_too_many_parameters(void) {
  pnt_blob binary;
  rig_open(r, 0);
  assert_fails(rig_compile(r, "int n", false, "SHARED char big[65537]; big[n] = 1;", &binary), PNT_ERROR_INTERNAL,
               "static shared");
  const char *text = "struct big { char bytes[4097]; };\nextern \"C\" __global__ void test(big b) {}";
  assert_fails(toolchain->compile(&(pnt_compile_job){.text = text, .arch = r->info.target.arch}, &binary),
               PNT_ERROR_INTERNAL, "parameter space");
}

/* The doubles abort on a handle of a device that is not current. */
static void the_callers_device_stays_current(void) {
  rig second;
  int (*get_current)(void *current) = NULL;
  *(void **)&get_current = rig_double_function(backend == &pnt_backend_cuda ? "cuCtxGetCurrent" : "hipGetDevice");
  rig_open(r, 0);
  rig_open(&second, 1);
  void *memory[] = {rig_allocate(r, sizeof found), rig_allocate(&second, sizeof found)};
  rig_write(r, memory[0], found, sizeof found);
  rig_write(&second, memory[1], found, sizeof found);
  intptr_t current = 0;
  assert_int_equal(get_current(&current), 0);
  assert_int_equal(current, 0);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      rig_forked_test(a_store_just_past_the_arena),
      rig_forked_test(a_load_far_past_the_arena),
      rig_forked_test(a_store_just_past_a_buffer),
      rig_forked_test(a_misaligned_access),
      rig_forked_test(a_barrier_that_some_threads_miss),
      rig_forked_test(threads_at_different_barriers),
      rig_forked_test(a_shuffle_that_some_lanes_miss),
      rig_forked_test(shuffles_span_the_warp),
      rig_forked_test(the_second_model_has_its_own_limits),
      rig_forked_test(a_missing_barrier_forwards),
      rig_forked_test(a_missing_barrier_in_reverse),
      rig_forked_test(a_missing_wait),
      rig_forked_test(too_much_static_memory_or_too_many_parameters),
      rig_forked_test(the_callers_device_stays_current),
  };
  rig_choose(argc, argv);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
