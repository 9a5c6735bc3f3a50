#include "runtime/grid.h"

#include "base/checked.h"

#include <string.h>

/* The splitter pads a block to whole warps, and counts its threads in an int. */
enum { MAX_THREADS = 1 << 30 };

static bool is_given(const uint32_t sizes[3]) { return sizes[0] || sizes[1] || sizes[2]; }

static pnt_status set_sizes(pnt_call *call, const char *what, const uint32_t sizes[3], ir_var *const vars[3]) {
  const char *name = call->kernel->summary->name;
  if (!sizes[0])
    return pnt_fail(PNT_ERROR_ARGUMENT,
                    "kernel '%s' is a __global__ function, so it needs a %s that is not empty: set it in the launch "
                    "options, or with --%s X[,Y[,Z]]",
                    name, what, what);
  for (int axis = 0; axis < 3; ++axis) {
    if (sizes[axis] > INT32_MAX)
      return pnt_fail(PNT_ERROR_SIZE, "kernel '%s': the %s's %c is %u, and at most %d is allowed", name, what,
                      "xyz"[axis], sizes[axis], INT32_MAX);
    int32_t size = sizes[axis] ? (int32_t)sizes[axis] : 1;
    unsigned char *place = call->params + vars[axis]->frame;
    if (memcmp(place, &size, sizeof size) == 0) continue;
    memcpy(place, &size, sizeof size);
    pnt_call_forget(call);
  }
  return PNT_OK;
}

static pnt_status check_threads(const ir_summary *summary, const uint32_t block[3]) {
  int64_t threads = pnt_size_mul(pnt_size_mul(block[0], pnt_max(block[1], 1)), pnt_max(block[2], 1));
  if (summary->max_threads && threads > summary->max_threads)
    return pnt_fail_at(PNT_ERROR_SIZE, summary->loc,
                       "kernel '%s': the block has %lld threads, but its __launch_bounds__ allow %d", summary->name,
                       (long long)threads, summary->max_threads);
  if (threads <= MAX_THREADS) return PNT_OK;
  return pnt_fail(PNT_ERROR_SIZE, "kernel '%s': a block may have at most %d threads", summary->name, MAX_THREADS);
}

pnt_status pnt_call_set_grid(pnt_call *call, const pnt_launch_options *options, bool is_query) {
  static const uint32_t none[3], one[3] = {1};
  const ir_summary *summary = call->kernel->summary;
  const uint32_t *grid = options ? options->grid : none, *block = options ? options->block : none;
  if (!pnt_kernel_takes_grid(call->kernel)) {
    if (!is_given(grid) && !is_given(block)) return PNT_OK;
    return pnt_fail(PNT_ERROR_ARGUMENT, "kernel '%s' takes no grid or block: its @outer and @inner loops set them",
                    summary->name);
  }
  if (is_query && !is_given(grid)) {
    grid = one;
    call->request.has_many_teams = true;
  }
  PNT_TRY(set_sizes(call, "block", block, summary->block));
  PNT_TRY(set_sizes(call, "grid", grid, summary->grid));
  return check_threads(summary, block);
}
