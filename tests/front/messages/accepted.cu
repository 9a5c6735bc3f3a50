// Each form of declaration, and each family of the library, that the language suite does not run.
#include <hip/hip_runtime.h>

UNKNOWN_MACRO(of, a missing header)
extern "C" {
__global__ static void __launch_bounds__(64, 2) spellings(const float *__restrict__ in, longlong2 *out, char1) {
  extern __shared__ __align__(16) unsigned char raw[];
  static __shared__ volatile int flag;
  HIP_DYNAMIC_SHARED(float, cells)
  const int n(4), m{n + 1};
  static constexpr float table[m] = {1.0F};
  float(*rows)[n] = reinterpret_cast<float(*)[n]>(raw);
  static_assert(alignof(float4) == 16 && alignof(double4) == 16 && alignof(float3) == 4 && alignof(short2) == 4);
  assert(in != NULL && "needs input");
  uint3 place = dim3{2u};
  dim3 ones, size = blockDim;
  float4 v = make_float4(1, 2, 3, 4) * 2.0f + ((const float4 *)in)[hipThreadIdx_x];
  out[place.y + ones.z + size.x] = make_longlong2(rows[0][1] + table[flag] + v.w, cells[0]);
}
}

inline namespace v1 {
namespace {
struct __align__(8) Parts {
public:
  enum Kind { ONE = 1 } kind;
  union {
    int i;
    float f;
  };
  Parts() = default;
  static __device__ __forceinline__ int twice(int x) noexcept { return 2 * x * ONE; }
  friend __device__ bool operator==(const Parts &a, const Parts &b) { return a.i == b.i; }
};
template <class T> constexpr T unit = T(1);
template <> constexpr int unit<int> = 2;
} // namespace
} // namespace v1

__global__ void members(Parts *p) {
  static_assert(unit<float> == 1 && unit<int> == 2 && std::is_same_v<decltype(p->f), float>);
  p->i = Parts::twice(Parts::ONE) + p->twice(p[0] == p[1]);
}

__global__ void library(float *f, double *d, int *i, unsigned long long *u) {
  *f = __powf(*f, 2) + __log2f(*f) + __frsqrt_rn(*f) + __fadd_rn(*f, 1) + __fmaf_rn(*f, 2, 3) + rcbrtf(*f) +
       norm3df(*f, 1, 2) + normcdff(*f) + __int2float_rn(*i) + __uint_as_float(*i) + __double2float_rn(*d);
  *d = __dsub_rn(*d, 1) + __drcp_rn(*d) + rhypot(*d, 1.0) + __hiloint2double(*i, 1) + __longlong_as_double(*u);
  sincos(*d, d + 1, d + 2);
  sincospif(*f, f + 1, f + 2);
  *i = __mulhi(*i, 3) + __umul24(*i, 3) + __rhadd(*i, 1) + __clzll(*u) + umin(*i, 2) + __double2ll_ru(*d) +
       __builtin_expect(*i, 0) + __funnelshift_r(*i, 1, 2) + __ldcs(i);
  __stcg(f, 1);
  memcpy(i, f, sizeof *f);
  memset(d, 0, 16);
  atomicMin(d, 1.0);
  atomicCAS_system(u, 0, 1);
  unsafeAtomicAdd(f, 1);
  *u = __match_any_sync(__activemask(), *i) + __reduce_min_sync(~0u, *i) + __lane_id() + __syncthreads_and(*i);
}
