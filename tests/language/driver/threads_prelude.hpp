// CUDA for the host's C++ compiler, with a fiber for each thread. This text opens the reference of every .cu file.
// A thread runs until it must wait. The lanes of a warp meet at the same line, and a lane that is absent gives 0.
#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static

#define SEQ_VECTORS(T, name)                                                                                           \
  struct alignas(2 * sizeof(T)) name##2 {                                                                              \
    T x, y;                                                                                                            \
  };                                                                                                                   \
  struct name##3 {                                                                                                     \
    T x, y, z;                                                                                                         \
  };                                                                                                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                                         \
    T x, y, z, w;                                                                                                      \
  };                                                                                                                   \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                                           \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                                                   \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
SEQ_VECTORS(unsigned char, uchar)
SEQ_VECTORS(int, int)
SEQ_VECTORS(unsigned, uint)
SEQ_VECTORS(float, float)
SEQ_VECTORS(double, double)
typedef uint3 dim3;

static uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = SEQ_WARP;
alignas(64) char seq_dynamic[1 << 20] __attribute__((visibility("hidden")));

// ---- Threads ----

enum seq_state { SEQ_RUNS, SEQ_AT_BARRIER, SEQ_IN_WARP, SEQ_DONE };
enum { SEQ_STACK_BYTES = 1 << 17 };

static struct seq_thread {
  ucontext_t context;
  uint3 index;
  seq_state state;
  int line, source;
  uint64_t mask, value, received, votes;
} * seq_threads, *seq_running;
static ucontext_t seq_scheduler;
static void (*seq_body)(void **), **seq_args;
static int seq_count;

static seq_thread &seq_wait(seq_state state, uint64_t value, int line) {
  seq_running->state = state;
  seq_running->value = value;
  seq_running->line = line;
  swapcontext(&seq_running->context, &seq_scheduler);
  return *seq_running;
}

static void seq_main() {
  seq_body(seq_args);
  seq_running->state = SEQ_DONE;
}

// Those at one line go on together: if `whole`, only once all that their mask names have come or returned.
static bool seq_release_lanes(seq_thread *lanes, int count, bool whole) {
  for (seq_thread *first = lanes; first < lanes + count; ++first) {
    uint64_t present = 0, awaited = 0, votes = 0;
    for (int i = 0; i < count && first->state == SEQ_IN_WARP; ++i) {
      bool is_here = lanes[i].state == SEQ_IN_WARP && lanes[i].line == first->line;
      present |= (uint64_t)is_here << i;
      votes |= (uint64_t)(is_here && lanes[i].value) << i;
      awaited |= (uint64_t)(lanes[i].state != SEQ_DONE) << i & first->mask;
    }
    if (!present || (whole && awaited & ~present)) continue;
    for (int i = 0; i < count; ++i) {
      if (!(present >> i & 1)) continue;
      lanes[i].received = present >> lanes[i].source & 1 ? lanes[lanes[i].source].value : 0;
      lanes[i].votes = votes;
      lanes[i].state = SEQ_RUNS;
    }
    return true;
  }
  return false;
}

static bool seq_release() {
  bool any = false;
  for (int first = 0; first < seq_count; first += warpSize) {
    int count = seq_count - first < warpSize ? seq_count - first : warpSize;
    any |= seq_release_lanes(seq_threads + first, count, true) || seq_release_lanes(seq_threads + first, count, false);
  }
  if (any) return true;
  uint64_t votes = 0;
  for (int i = 0; i < seq_count; ++i) votes += seq_threads[i].state == SEQ_AT_BARRIER && seq_threads[i].value;
  for (seq_thread *t = seq_threads; t < seq_threads + seq_count; ++t) {
    if (t->state != SEQ_AT_BARRIER) continue;
    t->state = SEQ_RUNS;
    t->votes = votes;
    any = true;
  }
  return any;
}

static uint3 seq_index(uint64_t number, uint3 size) {
  return {unsigned(number % size.x), unsigned(number / size.x % size.y), unsigned(number / size.x / size.y)};
}

static void seq_run_block(char *stacks) {
  for (int i = 0; i < seq_count; ++i) {
    seq_thread *t = &seq_threads[i];
    getcontext(&t->context);
    t->context.uc_stack.ss_sp = stacks + (size_t)i * SEQ_STACK_BYTES;
    t->context.uc_stack.ss_size = SEQ_STACK_BYTES;
    t->context.uc_link = &seq_scheduler;
    makecontext(&t->context, seq_main, 0);
    t->index = seq_index(i, blockDim);
    t->state = SEQ_RUNS;
  }
  do {
    for (seq_running = seq_threads; seq_running < seq_threads + seq_count; ++seq_running) {
      threadIdx = seq_running->index;
      if (seq_running->state == SEQ_RUNS) swapcontext(&seq_scheduler, &seq_running->context);
    }
  } while (seq_release());
}

static void seq_run_grid(void (*body)(void **), void **args, const uint32_t *grid, const uint32_t *block) {
  gridDim = {grid[0], grid[1], grid[2]};
  blockDim = {block[0], block[1], block[2]};
  seq_body = body;
  seq_args = args;
  seq_count = block[0] * block[1] * block[2];
  seq_threads = (seq_thread *)calloc(seq_count, sizeof *seq_threads);
  char *stacks = (char *)malloc((size_t)seq_count * SEQ_STACK_BYTES);
  for (uint64_t i = 0; i < (uint64_t)grid[0] * grid[1] * grid[2]; ++i) {
    blockIdx = seq_index(i, gridDim);
    seq_run_block(stacks);
  }
  free(stacks);
  free(seq_threads);
}

template <size_t... I> struct seq_indices {};
template <size_t N, size_t... I> struct seq_count_to : seq_count_to<N - 1, N - 1, I...> {};
template <size_t... I> struct seq_count_to<0, I...> : seq_indices<I...> {};
template <class... T, size_t... I> void seq_call(void (*kernel)(T...), void **args, seq_indices<I...>) {
  kernel(*(T *)args[I]...);
}
template <class... T> void seq_call(void (*kernel)(T...), void **args) {
  seq_call(kernel, args, seq_count_to<sizeof...(T)>());
}
#define SEQ_KERNEL(spelling, ...)                                                                                      \
  if (!strcmp(name, spelling))                                                                                         \
  return seq_run_grid([](void **given) { seq_call(__VA_ARGS__, given); }, args, grid, block), true

// ---- Barriers and warps ----

#define SEQ_LINE int line = __builtin_LINE()

inline int __syncthreads_count(int vote) { return (int)seq_wait(SEQ_AT_BARRIER, vote != 0, 0).votes; }
inline int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
inline int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
inline void __syncthreads() { __syncthreads_count(0); }

inline int seq_lane() { return int(seq_running - seq_threads) % warpSize; }

inline seq_thread &seq_meet(uint64_t mask, uint64_t value, int source, int line) {
  seq_running->mask = mask;
  seq_running->source = source;
  return seq_wait(SEQ_IN_WARP, value, line);
}

// `source` counts from the start of the caller's group of `width` lanes.
template <class T> T seq_shuffle(uint64_t mask, T value, int source, int width, int line) {
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  int lane = seq_lane(), from = (lane & -width) + source;
  bits = seq_meet(mask, bits, source < width && from >= 0 ? from : lane, line).received;
  memcpy(&value, &bits, sizeof value);
  return value;
}

#define SEQ_SHUFFLE(name, source)                                                                                      \
  template <class T> T name##_sync(uint64_t mask, T value, int n, int width = warpSize, SEQ_LINE) {                    \
    int own = seq_lane() & (width - 1);                                                                                \
    return seq_shuffle(mask, value, source, width, line);                                                              \
  }                                                                                                                    \
  template <class T> T name(T value, int n, int width = warpSize, SEQ_LINE) {                                          \
    return name##_sync(~0ull, value, n, width, line);                                                                  \
  }
SEQ_SHUFFLE(__shfl, n &(width - 1))
SEQ_SHUFFLE(__shfl_up, own < n ? own : own - n)
SEQ_SHUFFLE(__shfl_down, own + n)
SEQ_SHUFFLE(__shfl_xor, (seq_lane() ^ n) - (seq_lane() - own))

inline uint64_t __ballot_sync(uint64_t mask, int vote, SEQ_LINE) { return seq_meet(mask, vote, 0, line).votes & mask; }
inline int __any_sync(uint64_t mask, int vote, SEQ_LINE) { return __ballot_sync(mask, vote, line) != 0; }
inline int __all_sync(uint64_t mask, int vote, SEQ_LINE) { return __ballot_sync(mask, !vote, line) == 0; }
inline uint64_t __ballot(int vote, SEQ_LINE) { return __ballot_sync(~0ull, vote, line); }
inline int __any(int vote, SEQ_LINE) { return __any_sync(~0ull, vote, line); }
inline int __all(int vote, SEQ_LINE) { return __all_sync(~0ull, vote, line); }
inline void __syncwarp(uint64_t mask = ~0ull, SEQ_LINE) { seq_meet(mask, 0, 0, line); }

// ---- The library ----

#define SEQ_ATOMIC(name, result)                                                                                       \
  template <class T, class V> T name(T *at, V given) {                                                                 \
    T old = *at, value = given;                                                                                        \
    *at = result;                                                                                                      \
    return old;                                                                                                        \
  }
SEQ_ATOMIC(atomicAdd, old + value)
SEQ_ATOMIC(atomicSub, old - value)
SEQ_ATOMIC(atomicMin, value < old ? value : old)
SEQ_ATOMIC(atomicMax, value > old ? value : old)
SEQ_ATOMIC(atomicAnd, old &value)
SEQ_ATOMIC(atomicOr, old | value)
SEQ_ATOMIC(atomicXor, old ^ value)
SEQ_ATOMIC(atomicExch, value)
SEQ_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
SEQ_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
template <class T, class U, class V> T atomicCAS(T *at, U compare, V value) {
  return atomicExch(at, *at == (T)compare ? (T)value : *at);
}

template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline int __ffs(int a) { return __builtin_ffs(a); }
