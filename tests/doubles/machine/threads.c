/* Runs a grid, one block at a time, with a fiber for each thread.
 *
 * A warp runs as far as it can before the next one starts, and so does a lane within its warp. Threads are then as far
 * apart as barriers allow, and a missing barrier shows in one of the two orders. Fibers are made once and switch with
 * the compiler's built-in jumps, because swapcontext costs a system call. */
#include "machine.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK_BYTES = 640 << 10, SHARED_ALIGN = 16, JUMP_WORDS = 5, FAULT_SIGNALS = 4 };

typedef enum fiber_state { RUNNABLE, AT_BARRIER, AT_EXCHANGE, FINISHED } fiber_state;

typedef struct fiber {
  void *jump[JUMP_WORDS];
  bool is_made;
  fiber_state state;
  double_index index;
  int line, source;
  unsigned long long mask, value, received;
} fiber;

static fiber fibers[MACHINE_MAX_BLOCK];
static fiber scheduler;
static fiber *running;
static const machine_grid *grid;
static bool in_reverse;
static volatile sig_atomic_t caught_signal;

/* ---- Fibers ---- */

__attribute__((noinline, noreturn)) static void jump_to(fiber *to) { __builtin_longjmp(to->jump, 1); }

__attribute__((noinline)) static void switch_to(fiber *from, fiber *to) {
  if (__builtin_setjmp(from->jump) == 0) jump_to(to);
}

static void suspend(fiber_state state, int line) {
  running->state = state;
  running->line = line;
  switch_to(running, &scheduler);
}

static void fiber_main(void) {
  for (;;) {
    grid->kernel->run(grid->params);
    suspend(FINISHED, 0);
  }
}

__attribute__((noinline)) static void make_and_enter(fiber *self) {
  static ucontext_t context;
  char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stack == MAP_FAILED) machine_misuse("the host has no memory for a stack");
  /* Tops that all fell on the same cache sets would evict each other. */
  size_t stagger = (size_t)(self - fibers) % 64 * 320;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES - stagger};
  makecontext(&context, fiber_main, 0);
  self->is_made = true;
  setcontext(&context);
}

__attribute__((noinline)) static void resume(fiber *self) {
  running = self;
  grid->kernel->state->thread = self->index;
  if (self->is_made) switch_to(&scheduler, self);
  else if (__builtin_setjmp(scheduler.jump) == 0) make_and_enter(self);
  running = NULL;
}

/* A fault ends all use of the device, so the fiber is never resumed. */
static void on_fault(int number) {
  if (!running) {
    signal(number, SIG_DFL);
    return;
  }
  caught_signal = number;
  jump_to(&scheduler);
}

/* ---- What a kernel calls ---- */

static void barrier(int line) { suspend(AT_BARRIER, line); }

static unsigned long long exchange(unsigned long long mask, unsigned long long value, int source, int line) {
  running->mask = mask;
  running->value = value;
  running->source = source;
  suspend(AT_EXCHANGE, line);
  return running->received;
}

/* ---- Warps and blocks ---- */

static int in_order(int step, int count) { return in_reverse ? count - 1 - step : step; }

static bool is_in(unsigned long long mask, int lane) { return mask >> lane & 1; }

/* Lanes that have finished, or that the block does not have, are not waited for. */
static bool has_all_partners(const fiber *lanes, int count, int lane) {
  const fiber *self = &lanes[lane];
  for (int other = 0; other < count; other++) {
    const fiber *partner = &lanes[other];
    if (is_in(self->mask, other) && partner->state != FINISHED &&
        (partner->state != AT_EXCHANGE || partner->mask != self->mask || partner->line != self->line))
      return false;
  }
  return is_in(self->mask, lane);
}

static void complete_exchange(fiber *lanes, int count, unsigned long long mask) {
  for (int lane = 0; lane < count; lane++) {
    fiber *self = &lanes[lane];
    if (!is_in(mask, lane) || self->state == FINISHED) continue;
    if (self->source < count && is_in(mask, self->source) && lanes[self->source].state != FINISHED)
      self->received = lanes[self->source].value;
    else memset(&self->received, MACHINE_POISON, sizeof self->received);
    self->state = RUNNABLE;
  }
}

/* Lanes that only wait for the warp to converge go on last. */
static bool release_lanes(fiber *lanes, int count) {
  bool released = false;
  for (int lane = 0; lane < count; lane++)
    if (lanes[lane].state == AT_EXCHANGE && has_all_partners(lanes, count, lane)) {
      complete_exchange(lanes, count, lanes[lane].mask);
      released = true;
    }
  if (released) return true;
  for (int lane = 0; lane < count; lane++)
    if (lanes[lane].state == AT_EXCHANGE && !lanes[lane].mask) {
      lanes[lane].state = RUNNABLE;
      released = true;
    }
  return released;
}

static machine_result run_warp(fiber *lanes, int count) {
  do {
    for (int step = 0; step < count; step++) {
      fiber *lane = &lanes[in_order(step, count)];
      if (lane->state == RUNNABLE) resume(lane);
      if (caught_signal)
        return machine_refuse(MACHINE_ILLEGAL_ADDRESS, "%s: thread %d made %s", grid->kernel->name,
                              (int)(lane - fibers),
                              caught_signal == SIGSEGV ? "an access outside its memory"
                                                       : "a misaligned access, a division by zero or a trap");
    }
  } while (release_lanes(lanes, count));

  for (int lane = 0; lane < count; lane++)
    if (lanes[lane].state == AT_EXCHANGE)
      return machine_refuse(MACHINE_LAUNCH_FAILED, "%s: line %d: not every lane of the mask %llx takes part",
                            grid->kernel->name, lanes[lane].line, lanes[lane].mask);
  return MACHINE_OK;
}

static machine_result run_block(int threads, int warp) {
  for (int warps = (threads + warp - 1) / warp;;) {
    for (int thread = 0; thread < threads; thread++) fibers[thread].state = RUNNABLE;
    for (int step = 0; step < warps; step++) {
      int first = in_order(step, warps) * warp;
      machine_result result = run_warp(&fibers[first], threads - first < warp ? threads - first : warp);
      if (result != MACHINE_OK) return result;
    }
    for (int thread = 1; thread < threads; thread++)
      if (fibers[thread].line != fibers[0].line)
        return machine_refuse(MACHINE_LAUNCH_FAILED,
                              "%s: divergent barrier: thread 0 is at line %d and thread %d at line %d (0 is the end)",
                              grid->kernel->name, fibers[0].line, thread, fibers[thread].line);
    if (fibers[0].state == FINISHED) return MACHINE_OK;
  }
}

static double_index index_of(uint64_t number, const unsigned size[3]) {
  return (double_index){(unsigned)(number % size[0]), (unsigned)(number / size[0] % size[1]),
                        (unsigned)(number / size[0] / size[1])};
}

static machine_result run_blocks(const machine_fenced *dynamic) {
  const double_kernel *kernel = grid->kernel;
  int threads = (int)(grid->block[0] * grid->block[1] * grid->block[2]), warp = machine_get_model()->warp;
  for (int thread = 0; thread < threads; thread++) fibers[thread].index = index_of((uint64_t)thread, grid->block);

  uint64_t blocks = (uint64_t)grid->blocks[0] * grid->blocks[1] * grid->blocks[2];
  for (uint64_t step = 0; step < blocks; step++) {
    kernel->state->block = index_of(in_reverse ? blocks - 1 - step : step, grid->blocks);
    memset(dynamic->start, MACHINE_POISON, dynamic->bytes);
    if (kernel->static_begin)
      memset(kernel->static_begin, MACHINE_POISON, (size_t)(kernel->static_end - kernel->static_begin));
    machine_result result = run_block(threads, warp);
    if (result != MACHINE_OK) return result;
    if (!machine_fenced_is_intact(dynamic))
      return machine_refuse(MACHINE_ILLEGAL_ADDRESS, "%s: a store passed the %zu bytes of dynamic shared memory",
                            kernel->name, dynamic->bytes);
  }
  return MACHINE_OK;
}

machine_result machine_grid_run(const machine_grid *launched) {
  static const int signals[FAULT_SIGNALS] = {SIGSEGV, SIGILL, SIGFPE, SIGTRAP};
  machine_fenced dynamic;
  if (!machine_fenced_map(&dynamic, launched->dynamic_bytes, SHARED_ALIGN)) return MACHINE_OUT_OF_MEMORY;
  grid = launched;
  in_reverse = machine_runs_in_reverse();
  *grid->kernel->state = (double_state){.block_size = {grid->block[0], grid->block[1], grid->block[2]},
                                        .grid_size = {grid->blocks[0], grid->blocks[1], grid->blocks[2]},
                                        .dynamic_shared = dynamic.start,
                                        .barrier = barrier,
                                        .exchange = exchange};

  struct sigaction ours = {.sa_handler = on_fault, .sa_flags = SA_NODEFER}, theirs[FAULT_SIGNALS];
  for (int i = 0; i < FAULT_SIGNALS; i++) sigaction(signals[i], &ours, &theirs[i]);
  machine_result result = run_blocks(&dynamic);
  for (int i = 0; i < FAULT_SIGNALS; i++) sigaction(signals[i], &theirs[i], NULL);
  machine_fenced_unmap(&dynamic);
  return result;
}
