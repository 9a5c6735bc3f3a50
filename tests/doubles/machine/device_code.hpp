// What CUDA or HIP gives a kernel, for the host's C++ compiler. It comes before the generated source, with DOUBLE_WARP
// defined, and DOUBLE_HIP for HIP. It includes no library header, so that a build takes milliseconds.
//
// One thread runs at a time, so an atomic is a plain update.

namespace kernel_double {

static double_state state;

static inline int lane() {
  return (state.thread.x + state.block_size.x * (state.thread.y + state.block_size.y * state.thread.z)) % DOUBLE_WARP;
}

// `step` is within the caller's group of `width` lanes; a step outside it gives the caller its own value.
template <class T> T shuffle(unsigned long long mask, T value, int step, int width, int line) {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8, "a shuffle moves 32 or 64 bits");
  if (width < 1 || width > DOUBLE_WARP || (width & (width - 1))) __builtin_trap();
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  bits = state.exchange(mask, bits, step < 0 || step >= width ? lane() : (lane() & -width) + step, line);
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

// The lanes that come to it together. One warp runs at a time, so they can gather their votes in one word.
static inline unsigned long long ballot(unsigned long long mask, bool vote, int line) {
  static unsigned long long votes;
  votes = 0;
  state.exchange(mask, 0, 0, line);
  votes |= (unsigned long long)vote << lane();
  state.exchange(mask, 0, 0, line);
  unsigned long long all = votes;
  state.exchange(mask, 0, 0, line);
  return all;
}

template <class... T> struct signature;

template <> struct signature<> {
  static constexpr size_t end(size_t at) { return at; }
  static void describe(double_param *param, size_t at) { *param = {at, 0}; }
};

template <class T, class... Rest> struct signature<T, Rest...> {
  static constexpr size_t start(size_t at) { return (at + alignof(T) - 1) / alignof(T) * alignof(T); }
  static constexpr size_t end(size_t at) { return signature<Rest...>::end(start(at) + sizeof(T)); }
  static void describe(double_param *param, size_t at) {
    *param = {start(at), sizeof(T)};
    signature<Rest...>::describe(param + 1, start(at) + sizeof(T));
  }
};

template <int... I> struct indices {};
template <int N, int... I> struct count_to : count_to<N - 1, N - 1, I...> {};
template <int... I> struct count_to<0, I...> : indices<I...> {};

template <class... T> struct entry {
  static_assert(signature<T...>::end(0) <= 4096, "formal parameter space overflowed");
  static inline double_param params[sizeof...(T) + 1];
  static inline void (*function)(T...);
  template <int... I> static void call(const char *bytes, indices<I...>) {
    function(*(const T *)(bytes + params[I].offset)...);
  }
  static void run(const char *bytes) { call(bytes, count_to<sizeof...(T)>()); }
};

extern "C" __attribute__((weak, visibility("hidden"))) char __start_double_shared[], __stop_double_shared[];

template <class... T> const double_kernel *describe(void (*function)(T...), const char *name, int launch_bound) {
  static double_kernel kernel;
  entry<T...>::function = function;
  signature<T...>::describe(entry<T...>::params, 0);
  kernel = {name,   launch_bound,    sizeof...(T), entry<T...>::params, __start_double_shared, __stop_double_shared,
            &state, entry<T...>::run};
  return &kernel;
}

} // namespace kernel_double

#define DOUBLE_EXPORT(function, launch_bound)                                                                          \
  extern "C" __attribute__((visibility("default"))) const double_kernel *double_describe() {                           \
    return ::kernel_double::describe(function, #function, launch_bound);                                               \
  }

// ---- The language ----

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static __attribute__((section("double_shared")))
#define __builtin_assume(condition) ((condition) ? (void)0 : __builtin_trap())
#define __syncthreads() ::kernel_double::state.barrier(__LINE__)
#define threadIdx (::kernel_double::state.thread)
#define blockIdx (::kernel_double::state.block)
#define blockDim (::kernel_double::state.block_size)
#define gridDim (::kernel_double::state.grid_size)

// ---- Lanes ----

#ifdef DOUBLE_HIP
#define DOUBLE_SHUFFLE(name, step)                                                                                     \
  template <class T> auto name(T value, int n, int width, int line = __builtin_LINE()) {                               \
    int lane = ::kernel_double::lane(), own = lane & (width - 1);                                                      \
    return ::kernel_double::shuffle(~0ull >> (64 - width) << (lane - own), +value, step, width, line);                 \
  }
DOUBLE_SHUFFLE(__shfl, n &(width - 1))
DOUBLE_SHUFFLE(__shfl_up, own - n)
DOUBLE_SHUFFLE(__shfl_down, own + n)
DOUBLE_SHUFFLE(__shfl_xor, own ^ n)
#define __ballot(vote) ::kernel_double::ballot(0, vote, __LINE__)
#define __lane_id() ::kernel_double::lane()
#define __builtin_amdgcn_fence(order, scope) (void)0
#define __builtin_amdgcn_wave_barrier() (void)::kernel_double::state.exchange(0, 0, 0, __LINE__)
#else
#define DOUBLE_SHUFFLE(name, step)                                                                                     \
  template <class T> auto name(unsigned mask, T value, int n, int width, int line = __builtin_LINE()) {                \
    int own = ::kernel_double::lane() & (width - 1);                                                                   \
    return ::kernel_double::shuffle(mask, +value, step, width, line);                                                  \
  }
DOUBLE_SHUFFLE(__shfl_sync, n &(width - 1))
DOUBLE_SHUFFLE(__shfl_up_sync, own - n)
DOUBLE_SHUFFLE(__shfl_down_sync, own + n)
DOUBLE_SHUFFLE(__shfl_xor_sync, own ^ n)
#define __ballot_sync(mask, vote) (unsigned)::kernel_double::ballot(mask, vote, __LINE__)
#define __syncwarp(mask) (void)::kernel_double::state.exchange(mask, 0, 0, __LINE__)
#endif

// ---- Atomics, for the types that both vendors have ----

#define DOUBLE_ATOMIC(name, T, result)                                                                                 \
  static inline T name(T *p, T value) {                                                                                \
    T old = *p;                                                                                                        \
    *p = (result);                                                                                                     \
    return old;                                                                                                        \
  }
#define DOUBLE_ORDERED_ATOMICS(T)                                                                                      \
  DOUBLE_ATOMIC(atomicMin, T, value < old ? value : old)                                                               \
  DOUBLE_ATOMIC(atomicMax, T, value > old ? value : old)
#define DOUBLE_INTEGER_ATOMICS(T)                                                                                      \
  DOUBLE_ORDERED_ATOMICS(T)                                                                                            \
  DOUBLE_ATOMIC(atomicAdd, T, old + value)                                                                             \
  DOUBLE_ATOMIC(atomicAnd, T, old &value)                                                                              \
  DOUBLE_ATOMIC(atomicOr, T, old | value)                                                                              \
  DOUBLE_ATOMIC(atomicXor, T, old ^ value)                                                                             \
  DOUBLE_ATOMIC(atomicExch, T, value)                                                                                  \
  static inline T atomicCAS(T *p, T expected, T value) { return atomicExch(p, *p == expected ? value : *p); }

DOUBLE_INTEGER_ATOMICS(int)
DOUBLE_INTEGER_ATOMICS(unsigned)
DOUBLE_INTEGER_ATOMICS(unsigned long long)
DOUBLE_ATOMIC(atomicAdd, float, old + value)
DOUBLE_ATOMIC(atomicAdd, double, old + value)
#ifndef DOUBLE_HIP
DOUBLE_ORDERED_ATOMICS(long long)
#endif

// ---- The library ----

static inline int __popcll(unsigned long long a) { return a ? 1 + __popcll(a & (a - 1)) : 0; }
static inline int __popc(unsigned a) { return __popcll(a); }
static inline int __clz(int a) { return a ? __builtin_clz(a) : 32; }
static inline int __clzll(long long a) { return a ? __builtin_clzll(a) : 64; }
static inline float __int_as_float(int a) { return __builtin_bit_cast(float, a); }
template <class T> T __ldg(const T *p) { return *p; }

// clang-format off
#define DOUBLE_MATH1(name) float name##f(float); double name(double);
#define DOUBLE_MATH2(name) float name##f(float, float); double name(double, double);
#define DOUBLE_MATH_TO(T, name) T name##f(float); T name(double);
#define DOUBLE_MATH_WITH(name, T) float name##f(float, T); double name(double, T);
extern "C" {
DOUBLE_MATH1(sqrt) DOUBLE_MATH1(cbrt) DOUBLE_MATH1(exp) DOUBLE_MATH1(exp2) DOUBLE_MATH1(exp10) DOUBLE_MATH1(expm1)
DOUBLE_MATH1(log) DOUBLE_MATH1(log2) DOUBLE_MATH1(log10) DOUBLE_MATH1(log1p) DOUBLE_MATH1(logb)
DOUBLE_MATH1(sin) DOUBLE_MATH1(cos) DOUBLE_MATH1(tan) DOUBLE_MATH1(asin) DOUBLE_MATH1(acos) DOUBLE_MATH1(atan)
DOUBLE_MATH1(sinh) DOUBLE_MATH1(cosh) DOUBLE_MATH1(tanh) DOUBLE_MATH1(asinh) DOUBLE_MATH1(acosh) DOUBLE_MATH1(atanh)
DOUBLE_MATH1(erf) DOUBLE_MATH1(erfc) DOUBLE_MATH1(tgamma) DOUBLE_MATH1(lgamma) DOUBLE_MATH1(fabs)
DOUBLE_MATH1(floor) DOUBLE_MATH1(ceil) DOUBLE_MATH1(trunc) DOUBLE_MATH1(round) DOUBLE_MATH1(rint)
DOUBLE_MATH1(nearbyint)
DOUBLE_MATH2(pow) DOUBLE_MATH2(atan2) DOUBLE_MATH2(hypot) DOUBLE_MATH2(fmod) DOUBLE_MATH2(remainder)
DOUBLE_MATH2(fmin) DOUBLE_MATH2(fmax) DOUBLE_MATH2(fdim) DOUBLE_MATH2(copysign) DOUBLE_MATH2(nextafter)
DOUBLE_MATH_TO(int, ilogb) DOUBLE_MATH_TO(long, lround) DOUBLE_MATH_TO(long, lrint)
DOUBLE_MATH_TO(long long, llround) DOUBLE_MATH_TO(long long, llrint)
DOUBLE_MATH_WITH(ldexp, int) DOUBLE_MATH_WITH(frexp, int *)
float fmaf(float, float, float);
double fma(double, double, double);
float modff(float, float *);
double modf(double, double *);
int printf(const char *, ...);
}
// clang-format on

static inline float rsqrtf(float a) { return 1 / sqrtf(a); }
static inline double rsqrt(double a) { return 1 / sqrt(a); }
template <class T> bool isnan(T a) { return __builtin_isnan(a); }
template <class T> bool isinf(T a) { return __builtin_isinf(a); }
template <class T> bool isfinite(T a) { return __builtin_isfinite(a); }
template <class T> bool signbit(T a) { return __builtin_signbit(a); }
