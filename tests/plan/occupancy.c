/* Teams per multiprocessor against NVIDIA's own calculator, which has its own tables of granules and block limits. */
#include "plan/plan.h"
#include "support.h"

#include <cuda_occupancy.h>
#include <stdio.h>

static void compare(const pnt_target *target, int version, int threads, int64_t bytes) {
  cudaOccDeviceProp device = {.computeMajor = version / 10,
                              .computeMinor = version % 10,
                              .maxThreadsPerBlock = target->max_block,
                              .maxThreadsPerMultiprocessor = target->unit_threads,
                              .regsPerBlock = 65536,
                              .regsPerMultiprocessor = 65536,
                              .warpSize = target->warp,
                              .sharedMemPerBlock = (size_t)target->static_shared_bytes,
                              .sharedMemPerMultiprocessor = (size_t)target->unit_shared_bytes,
                              .numSms = target->units,
                              .sharedMemPerBlockOptin = (size_t)target->shared_bytes,
                              .reservedSharedMemPerBlock = (size_t)target->reserved_shared_bytes};
  cudaOccFuncAttributes function = {.maxThreadsPerBlock = target->max_block,
                                    .numRegs = 16,
                                    .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                    .maxDynamicSharedSizeBytes = (size_t)target->shared_bytes};
  cudaOccDeviceState state = {.cacheConfig = CACHE_PREFER_NONE, .carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult expected = {0};
  assert_int_equal(
      cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &device, &function, &state, threads, (size_t)bytes),
      CUDA_OCC_SUCCESS);
  const char *limit = NULL;
  int found = pnt_plan_occupancy(target, threads, bytes, &limit);
  unsigned factor = !strcmp(limit, "threads")  ? OCC_LIMIT_WARPS
                    : !strcmp(limit, "blocks") ? OCC_LIMIT_BLOCKS
                                               : OCC_LIMIT_SHARED_MEMORY;
  if (found != expected.activeBlocksPerMultiprocessor || !(expected.limitingFactors & factor))
    fail_msg("%s, %d threads, %ld bytes: %d (%s), not %d (%#x)", target->arch, threads, (long)bytes, found, limit,
             expected.activeBlocksPerMultiprocessor, expected.limitingFactors);
}

static void agrees_with_the_toolkit(void **state) {
  (void)state;
  static const int versions[] = {70, 75, 80, 86, 89, 90, 100, 120}, blocks[] = {1, 32, 33, 96, 200, 256, 700, 1024};
  for (int v = 0; v < PNT_COUNT(versions); v++) {
    if (versions[v] >= 100 && __CUDA_OCC_MAJOR__ < versions[v] / 10) continue; /* newer than the toolkit */
    char name[16];
    pnt_target target;
    snprintf(name, sizeof name, "sm_%d", versions[v]);
    assert_ok(pnt_target_for_arch(name, &target));
    for (int b = 0; b < PNT_COUNT(blocks); b++) {
      for (int64_t bytes = 0; bytes <= target.shared_bytes; bytes += 128) {
        compare(&target, versions[v], blocks[b], bytes);
        if (bytes < target.shared_bytes) compare(&target, versions[v], blocks[b], bytes + 1);
      }
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_the_toolkit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
