/* A stream's scratch in main memory: level 1, and on the CPU level 0 too.
 *
 * A call takes a block, runs or queues its launches, and gives it back. Calls that run at once on the CPU get a block
 * each. On a GPU calls take turns to queue, so there is one block, and the stream's order keeps its users apart. */
#ifndef PNT_RUNTIME_POOL_H
#define PNT_RUNTIME_POOL_H

#include "plan/plan.h"
#include "runtime/device.h"
#include "runtime/shelf.h"

typedef struct pnt_pool_block {
  pnt_shelved link;
  void *memory[2]; /* by level */
  int64_t bytes[2];
  int64_t asked[2]; /* more than `bytes` if memory was short */
} pnt_pool_block;

typedef struct pnt_pool {
  pnt_device *device;
  pnt_shelf idle;
  _Atomic int64_t bytes; /* at level 1, in all blocks */
  _Atomic int64_t cap;
} pnt_pool;

/* What launches ask of a block, by level. Zeroed, it asks nothing. */
typedef struct pnt_pool_need {
  int64_t want[2];  /* for all the teams that may run at once */
  int64_t least[2]; /* for the fewest that can */

  /* For messages: the largest piece of scratch. */
  const char *largest;
  int64_t largest_bytes;
  pnt_loc largest_loc;
} pnt_pool_need;

/* Where one launch's teams have their scratch in a block: team slot s at offset[level] + s * stride[level]. */
typedef struct pnt_pool_share {
  int64_t resident;
  int64_t offset[2], stride[2];
} pnt_pool_share;

/* Frees the blocks that no call holds. */
void pnt_pool_trim(pnt_pool *pool);

/* Raises `need` to cover one more launch. */
void pnt_pool_need_add(pnt_pool_need *need, const pnt_device *device, const ir_region *region,
                       const pnt_launch_plan *plan);
/* Fails if the device could never give that much. */
pnt_status pnt_pool_need_check(const pnt_pool_need *need, const pnt_device *device);

/* Gives a block of at least `least` bytes, and of `want` if memory and the cap allow. */
pnt_status pnt_pool_take(pnt_pool *pool, const pnt_pool_need *need, pnt_pool_block **block);
void pnt_pool_give(pnt_pool *pool, pnt_pool_block *block);

/* `resident` is 0 if the block is too small for the launch. */
pnt_pool_share pnt_pool_divide(const pnt_pool_block *block, const pnt_device *device, const pnt_launch_plan *plan);

#endif
