#include "device/launch_limits.h"

#include <inttypes.h>

pnt_status pnt_limits_check(const pnt_target *target, const pnt_backend_launch *launch, int64_t static_bytes,
                            int max_block) {
  if (launch->dynamic_bytes > target->shared_bytes - static_bytes)
    return pnt_fail(PNT_ERROR_LIMIT,
                    "%" PRId64 " static and %" PRId64 " dynamic bytes of shared memory pass the device's %" PRId64,
                    static_bytes, launch->dynamic_bytes, target->shared_bytes);

  int64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    int64_t grid = launch->grid[axis], block = launch->block[axis];
    if (block > target->max_block_axis[axis] || grid > target->max_grid[axis] ||
        (target->max_grid_threads && grid * block > target->max_grid_threads))
      return pnt_fail(PNT_ERROR_LIMIT, "%" PRId64 " blocks of %" PRId64 " threads pass the device's limits on axis %d",
                      grid, block, axis);
    threads *= block;
  }
  if (threads > max_block)
    return pnt_fail(PNT_ERROR_LIMIT, "a block of %" PRId64 " threads passes this kernel's limit of %d", threads,
                    max_block);
  return PNT_OK;
}
