/* Makes each allocation, and each call of the system, fail in turn across a story of calls. The call that it hits must
 * give a fitting status or do without; the same call on the same handles must then succeed; the result must be right;
 * and no block, descriptor, library or file may be left. */
#include "spies.h"
#include "support.h"

#include <signal.h>
#include <sys/wait.h>

/* clang-format off */
/* It adds to its output, so a launch that fails after it has run shows. */
static const char okl_source[] = SOURCE(
  @kernel void gather(int teams, int size, int *out) {
    for (int team = 0; team < teams; ++team; @outer) {
      @shared int near[size];
      @shared(1) int far[size];
      for (int t = 0; t < size; ++t; @inner) near[t] = far[t] = team + t;
      int *room = team_alloc(int, size, 0);
      if (room) out[team] += near[size - 1] + far[0];
    }
  });

static const char cuda_source[] = SOURCE(
  template <class T, int N> __global__ void turn(T *out) {
    __shared__ T cells[N];
    T own = out[threadIdx.x];
    cells[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = own + cells[N - 1 - threadIdx.x];
  }
  __global__ void wrong(int *out) { out[0] = never_declared; });

static const char racy_source[] = SOURCE(
  @kernel void racy(int n, int stride, int *out) {
    for (int team = 0; team < 2; ++team; @outer) {
      @shared int cells[n];
      for (int t = 0; t < n; ++t; @inner) cells[t * stride] = t;
      for (int t = 0; t < 1; ++t; @inner) out[team] = cells[0];
    }
  });
/* clang-format on */

/* ---- Steps ---- */

static sabotage under_way;
static int refusals;

static void check_refusal(pnt_status got, const char *file, int line) {
  spies_sabotage((sabotage){0});
  ++refusals;
  bool is_of_system = got == PNT_ERROR_FILE || got == PNT_ERROR_UNAVAILABLE || got == PNT_ERROR_DEVICE;
  bool fits =
      under_way.calls < SPY_SYSTEM ? got == PNT_ERROR_MEMORY && strstr(pnt_last_error(), "emory") : is_of_system;
  if (fits && spies_have_struck()) return;
  print_error("with call %ld failing, got status %d: %s\n", under_way.victim, got, pnt_last_error());
  _fail(file, line);
}

#define GIVES(call, expected)                                                                                          \
  do {                                                                                                                 \
    pnt_status got = (call);                                                                                           \
    if (got != (expected)) check_refusal(got, __FILE__, __LINE__);                                                     \
    if (got != (expected)) FAILS(call, expected, "");                                                                  \
  } while (0)
#define STEP(call) GIVES(call, PNT_OK)

/* ---- Stories ---- */

typedef struct cast {
  pnt_device *device;
  pnt_program *program;
  pnt_kernel *kernel;
  pnt_buffer *out;
} cast;

static cast begin(const char *name, size_t count) {
  cast made = {0};
  STEP(pnt_device_open(name, &made.device));
  STEP(pnt_buffer_create(made.device, PNT_I32, count, &made.out));
  STEP(pnt_buffer_fill(made.out, 0, count, &(int){100}, NULL));
  return made;
}

static void end(const cast *all, int second_element) {
  int value = 0;
  STEP(pnt_buffer_read(all->out, 1, 1, &value, NULL));
  assert_int_equal(value, second_element);
  pnt_device_free(all->device);
  pnt_program_free(all->program);
  pnt_buffer_free(all->out);
}

static cast begin_with_okl(void) {
  cast all = begin(device_name, 2);
  STEP(pnt_program_from_string(all.device, okl_source, NULL, &all.program));
  STEP(pnt_program_kernel(all.program, NULL, &all.kernel));
  return all;
}

static const pnt_launch_options roomy = {.scratch[0].per_team = 64};

static void launch_okl(void) {
  cast all = begin_with_okl();
  const pnt_device_info *info = pnt_device_get_info(all.device), *usual = pnt_device_get_info(device);
  assert_string_equal(info->description, usual->description);
  pnt_launch_options options = roomy;
  STEP(pnt_stream_create(all.device, &options.stream));
  STEP(pnt_event_create(all.device, &options.event));
  STEP(PNT_LAUNCH(all.kernel, &options, 2, 5, all.out));
  STEP(pnt_event_wait(options.event));
  pnt_stream_free(options.stream);
  pnt_event_free(options.event);
  end(&all, 106);
}

static void build_okl(void) {
  STEP(pnt_cache_clear());
  launch_okl();
}

static void ignore_nest(size_t nest, const char *reason, void *user) { (void)nest, (void)reason, (void)user; }

static void ask_questions(void) {
  cast all = begin_with_okl();
  const pnt_arg args[3] = {pnt_arg_int(2), pnt_arg_int(5)};
  pnt_buffer *pinned = NULL, *slice = NULL;
  pnt_plan *plan = NULL;
  char *text = NULL, *folder = NULL;
  void *host = NULL;
  uint64_t bytes = 0;
  STEP(pnt_buffer_create_pinned(all.device, PNT_I32, 4, &host, &pinned));
  STEP(pnt_buffer_slice(pinned, 1, 2, &slice));
  STEP(pnt_kernel_plan(all.kernel, &roomy, args, 3, &plan));
  STEP(pnt_plan_scalar_nests(plan, 0, ignore_nest, NULL));
  STEP(pnt_kernel_text(all.kernel, &roomy, (pnt_arg[3]){[1] = args[1]}, 3, PNT_TEXT_SOURCE, &text));
  assert_non_null(strstr(text, "near"));
  STEP(pnt_kernel_max_scratch(all.kernel, NULL, args, 3, 0, false, &bytes));
  STEP(pnt_cache_info(&folder, NULL, NULL));
  GIVES(PNT_LAUNCH(all.kernel, &roomy, 2, -1, all.out), PNT_ERROR_SIZE);
  STEP(PNT_LAUNCH(all.kernel, &(pnt_launch_options){.scratch[0].per_team = 8}, 2, 5, all.out));
  GIVES(pnt_stream_wait(pnt_device_stream(all.device)), PNT_ERROR_SCRATCH);
  pnt_text_free(text);
  pnt_text_free(folder);
  pnt_buffer_free(pinned);
  pnt_buffer_free(slice);
  pnt_plan_free(plan);
  end(&all, 100);
}

/* Its kernels are parsed when they are asked for, in the memory of a program that must outlast the failure. */
static void launch_cuda(void) {
  cast all = begin(device_name, 4);
  pnt_kernel *wrong = NULL;
  STEP(pnt_program_from_string(all.device, cuda_source, NULL, &all.program));
  GIVES(pnt_program_kernel(all.program, "wrong", &wrong), PNT_ERROR_SOURCE);
  assert_non_null(strstr(pnt_last_error(), "never_declared"));
  STEP(pnt_program_kernel(all.program, "turn<int, 4>", &all.kernel));
  STEP(PNT_LAUNCH(all.kernel, (&(pnt_launch_options){.grid = {1}, .block = {4}}), all.out));
  end(&all, 102);
}

static void find_a_race(void) {
  enum { THREADS = 20000 }; /* enough for shadows that are mapped */
  cast all = begin("check", 2);
  STEP(pnt_program_from_string(all.device, racy_source, NULL, &all.program));
  STEP(pnt_program_kernel(all.program, NULL, &all.kernel));
  GIVES(PNT_LAUNCH(all.kernel, NULL, 100, 0, all.out), PNT_ERROR_FINDINGS);
  assert_string_equal(pnt_last_finding(0)->kind, "race");
  STEP(PNT_LAUNCH(all.kernel, NULL, THREADS, 1, all.out));
  end(&all, 0);
}

static const char *bundle_path;

/* It saves the bundle over itself, so a save that failed halfway would end the next round. */
static void launch_from_a_bundle(void) {
  cast all = begin(device_name, 2);
  STEP(pnt_program_from_file(all.device, bundle_path, &(pnt_build_options){.never_compile = true}, &all.program));
  STEP(pnt_program_kernel(all.program, NULL, &all.kernel));
  STEP(PNT_LAUNCH(all.kernel, &roomy, 2, 5, all.out));
  STEP(pnt_program_save(all.program, bundle_path));
  end(&all, 106);
}

/* ---- Sweeps ---- */

static const char *litter; /* a pattern */

/* Gives whether the sabotage struck. */
static bool tell(void (*story)(void), sabotage plan) {
  size_t descriptors = count_files("/proc/self/fd/*"), kernels = count_mappings("pantile-");
  under_way = plan;
  spies_watch_blocks(true);
  spies_sabotage(plan);
  story();
  spies_sabotage((sabotage){0});
  pnt_last_error_set(NULL); /* a long message is a block */
  if (spies_live_blocks()) fail_msg("with call %ld failing, %zu blocks leak", plan.victim, spies_live_blocks());
  spies_watch_blocks(false);
  assert_in_range(count_files("/proc/self/fd/*"), 0, descriptors);
  assert_int_equal(count_mappings("pantile-"), kernels);
  if (litter) assert_int_equal(count_files(litter), 0);
  return spies_have_struck();
}

static void sweep(void (*story)(void), sabotage plan, long stride) {
  story();
  refusals = 0;
  for (plan.victim = 1; tell(story, plan); plan.victim += stride) continue;
  assert_true(refusals >= 2);
  if (is_long_run()) print_message("%ld calls, %d refusals\n", plan.victim - 1, refusals);
}

/* The failure passes, and then it lasts for as long as the call does. */
static void sweep_both_ways(void (*story)(void), spied_calls calls) {
  sweep(story, (sabotage){.calls = calls}, 1);
  sweep(story, (sabotage){.calls = calls, .is_lasting = true}, 1);
}

static void sweep_memory(void (*story)(void)) {
  sweep_both_ways(story, SPY_HEAP);
  sweep(story, (sabotage){.calls = SPY_ARENAS}, is_long_run() ? 1 : 101);
}

/* Other devices keep the shared cache, since they are slow to build for. */
static int prepare(void **state) {
  set_up(state);
  set_env("PANTILE_VERIFY", NULL); /* it turns recipes off */
  litter = NULL;
  if (!on_cpu()) return 0;
  set_env("PANTILE_CACHE_DIR", temporary("cache"));
  set_env("TMPDIR", temporary(""));
  litter = temporary("{pantile-*,cache/*.draft,*.bundle.*}");
  return 0;
}

static void make_bundle(void) {
  cast all = begin_with_okl();
  bundle_path = temporary("gather.bundle");
  OK(PNT_LAUNCH(all.kernel, &roomy, 2, 5, all.out));
  OK(pnt_program_save(all.program, bundle_path));
  end(&all, 106);
}

TEST(memory_fails_in_a_launch) { sweep(launch_okl, (sabotage){.calls = SPY_HEAP, .is_lasting = true}, 1); }

TEST(memory_fails_in_a_build) {
  if (!on_cpu()) skip();
  sweep(build_okl, (sabotage){.calls = SPY_HEAP}, 1);
  sweep_memory(launch_okl);
}

TEST(memory_fails_in_questions) {
  if (!on_cpu()) skip();
  sweep_memory(ask_questions);
}

TEST(memory_fails_in_cuda_source) {
  if (!on_cpu()) skip();
  sweep_memory(launch_cuda);
}

TEST(memory_fails_in_the_checker) {
  if (!on_cpu()) skip();
  sweep_memory(find_a_race);
}

TEST(memory_fails_in_a_bundle) {
  if (!on_cpu()) skip();
  make_bundle();
  sweep_memory(launch_from_a_bundle);
}

TEST(the_system_fails_in_a_build) {
  if (!on_cpu()) skip();
  sweep(build_okl, (sabotage){.calls = SPY_SYSTEM}, 1);
  sweep(launch_okl, (sabotage){.calls = SPY_SYSTEM, .is_lasting = true}, 1);
}

TEST(the_system_fails_in_a_bundle) {
  if (!on_cpu()) skip();
  make_bundle();
  sweep_both_ways(launch_from_a_bundle, SPY_SYSTEM);
}

static void die_in_a_build(void) {
  spies_sabotage(under_way);
  build_okl();
}

TEST(a_process_is_killed_at_each_write) {
  if (!on_cpu()) skip();
  int ending = 0;
  under_way = (sabotage){.calls = SPY_WRITES, .kills = true};
  size_t drafts = 0;
  do {
    ++under_way.victim;
    ending = ending_of_child(die_in_a_build);
    assert_true(ending == 0 || (WIFSIGNALED(ending) && WTERMSIG(ending) == SIGKILL));
    drafts += count_files(temporary("cache/*.draft"));
    launch_okl();
    assert_null(strstr(logged(), "damaged"));
  } while (ending != 0);
  assert_true(drafts >= 4);
}

#define SWEEP(name) cmocka_unit_test_setup_teardown(name, prepare, tear_down)
GROUP(faults, SWEEP(memory_fails_in_a_launch), SWEEP(memory_fails_in_a_build), SWEEP(memory_fails_in_questions),
      SWEEP(memory_fails_in_cuda_source), SWEEP(memory_fails_in_the_checker), SWEEP(memory_fails_in_a_bundle),
      SWEEP(the_system_fails_in_a_build), SWEEP(the_system_fails_in_a_bundle), SWEEP(a_process_is_killed_at_each_write))
