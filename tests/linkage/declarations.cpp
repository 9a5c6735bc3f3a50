// Holds our declarations of a vendor's functions and constants to its own headers. It is built once with CHECK_CUDA and
// once without, for HIP. A mismatch stops the build.
//
// We declare handles as `void *` and enumerations as `int`, so types match when they are passed alike: integers and
// pointers of one size, and where we say what a pointer points to, that too.
#include "device/vendor_api.h"
#include "toolchain/rtc_api.h"

#ifdef CHECK_CUDA
#include <cuda.h>
#include <nvrtc.h>
#define OURS(cuda, hip) cuda
#else
#define __HIP_DISABLE_CPP_FUNCTIONS__ // overloads would hide the C functions
#include <amd_comgr.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#define OURS(cuda, hip) hip
#endif

#include <string_view>
#include <type_traits>

template <class T> constexpr bool is_word = std::is_integral_v<T> || std::is_enum_v<T> || std::is_pointer_v<T>;

template <class Ours, class Theirs> constexpr bool passes_alike() {
  using OurTarget = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  using TheirTarget = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
  if constexpr (sizeof(Ours) != sizeof(Theirs)) return false;
  else if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<OurTarget>)
    return std::is_pointer_v<Theirs> && passes_alike<OurTarget, TheirTarget>();
  else if constexpr (std::is_class_v<Ours>) return std::is_class_v<Theirs>;
  else if constexpr (is_word<Ours>) return is_word<Theirs> && (std::is_pointer_v<Ours> || !std::is_pointer_v<Theirs>);
  else return std::is_same_v<Ours, Theirs>;
}

template <class Signature> struct declared;
template <class Result, class... Params> struct declared<Result(Params...)> {
  template <class TheirResult, class... Theirs> static constexpr bool matches(TheirResult (*)(Theirs...)) {
    if constexpr (sizeof...(Params) != sizeof...(Theirs)) return false;
    else return passes_alike<Result, TheirResult>() && (passes_alike<Params, Theirs>() && ...);
  }
};

static_assert(!declared<int(int *)>::matches(static_cast<int (*)(size_t *)>(nullptr)), "the check can fail");
static_assert(!declared<int(unsigned)>::matches(static_cast<int (*)(size_t)>(nullptr)), "the check can fail");

#define TEXT_OF(name) #name
#define EXPANDED_TEXT_OF(name) TEXT_OF(name)

// A header that renames a function to a later version would give a compiled program another symbol than the one we
// open. cuEventElapsedTime's second version, from CUDA 12.8, has the same parameters and is not in older drivers.
constexpr bool is_current(std::string_view ours, std::string_view theirs) {
  return ours == theirs || ours == "cuEventElapsedTime";
}

#define CHECK(result, name, symbol, ...)                                                                               \
  static_assert(declared<result(__VA_ARGS__)>::matches(symbol), name);                                                 \
  static_assert(is_current(name, EXPANDED_TEXT_OF(symbol)), name);

#define CHECK_OWN(result, symbol, ...) CHECK(result, #symbol, symbol, __VA_ARGS__)
#define CHECK_DRIVER(member, cuda, hip, ...) CHECK(int, OURS(#cuda, #hip), OURS(cuda, hip), __VA_ARGS__)
#define CHECK_RTC(result, member, cuda, hip, ...) CHECK(result, OURS(#cuda, #hip), OURS(cuda, hip), __VA_ARGS__)
#define CHECK_CONSTANT(name, value, cuda, hip) static_assert((value) == OURS(cuda, hip), #name);
#define CHECK_ATTRIBUTE(member, cuda_value, cuda, hip_value, hip)                                                      \
  static_assert(OURS(cuda_value, hip_value) == OURS(cuda, hip), #member);

PNT_VENDOR_FUNCTIONS(CHECK_DRIVER)
PNT_VENDOR_CONSTANTS(CHECK_CONSTANT)
PNT_VENDOR_ATTRIBUTES(CHECK_ATTRIBUTE)
PNT_RTC_FUNCTIONS(CHECK_RTC)
PNT_RTC_CONSTANTS(CHECK_CONSTANT)

#define CHECK_AXES(x, y, z) static_assert((y) == (x) + 1 && (z) == (x) + 2, #x);

#ifdef CHECK_CUDA
#define CHECK_OWN_CONSTANT(name, value, theirs) static_assert((value) == (theirs), #name);
PNT_CUDA_FUNCTIONS(CHECK_OWN)
PNT_NVRTC_FUNCTIONS(CHECK_OWN)
PNT_CUDA_CONSTANTS(CHECK_OWN_CONSTANT)
CHECK_AXES(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
           CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)
CHECK_AXES(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)

int main() { return 0; }
#else
PNT_HIP_FUNCTIONS(CHECK_OWN)
PNT_COMGR_FUNCTIONS(CHECK_OWN)
CHECK_AXES(hipDeviceAttributeMaxBlockDimX, hipDeviceAttributeMaxBlockDimY, hipDeviceAttributeMaxBlockDimZ)
CHECK_AXES(hipDeviceAttributeMaxGridDimX, hipDeviceAttributeMaxGridDimY, hipDeviceAttributeMaxGridDimZ)
static_assert(declared<int(void *, int)>::matches(hipGetDeviceProperties));
static_assert(sizeof(hipDeviceProp_t) <= VENDOR_HIP_PROPERTIES_BYTES);
static_assert(offsetof(hipDeviceProp_t, name) == 0 && sizeof(hipDeviceProp_t::name) == VENDOR_HIP_NAME_BYTES);

// The launch markers are pointers, which no constant expression can compare with numbers.
#define COUNT_DIFFERENCE(name, value, theirs) differences += (value) != (intptr_t)(theirs);
int main() {
  int differences = 0;
  PNT_HIP_CONSTANTS(COUNT_DIFFERENCE)
  return differences;
}
#endif
