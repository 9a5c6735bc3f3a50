/* The limits that some drivers do not enforce: past them PoCL aborts, and HIP runs with corrupt shared memory. */
#ifndef PNT_DEVICE_LAUNCH_LIMITS_H
#define PNT_DEVICE_LAUNCH_LIMITS_H

#include "device/device.h"

/* `static_bytes` and `max_block` are the function's own. The planner keeps launches within the target, so this fails
 * only where a compiler has taken more shared memory or registers than the plan allowed for. */
pnt_status pnt_limits_check(const pnt_target *target, const pnt_backend_launch *launch, int64_t static_bytes,
                            int max_block);

#endif
