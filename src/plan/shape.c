/* The shape of a team on hardware: its block, the lanes of each thread, and how each nest lies on the block.
 *
 * The block follows the principal nest, the one with the most work, and is cut down on its slowest axes first. Threads
 * beyond it are strided. A specialised variant unrolls those strides, so it prefers a small block with several threads'
 * work in each hardware thread. A general variant is keyed by as little as possible, and avoids striding if it can. */
#include "plan/planner.h"

enum {
  STRIDING_BLOCK = 256, /* for a general variant whose threads are strided anyway */
  MOST_PASSES = 16,     /* a principal nest that would take more gets a larger block */
  GOOD_PASSES = 16,     /* in a specialised variant: threads for each hardware thread, as far as the next three allow */
  SMALLEST_BLOCK = 64,  /* smaller ones cannot fill a multiprocessor */
  BUSY_THREADS = 1024,  /* hardware threads that a multiprocessor needs to hide its latencies */
  KEPT_BYTES = 64,      /* of exclusives in one hardware thread */
  SMALL_CLASS = 256,    /* the two launch bounds of general variants */
  LARGE_CLASS = 1024,
  NESTLESS_BLOCK = 128, /* for a team that only scans */
  DEFAULT_LANES = 8,
  GPU_TILE = 256,
  LARGEST_CPU_TILE = 4096,
  SMALLEST_CPU_TILE = 64,
  TEAMS_FOR_EACH_WORKER = 4 /* so that an uneven share leaves little idle time */
};

int pnt_auto_tile(const pnt_plan_request *request, int64_t extent) {
  if (request->target->dialect != PNT_DIALECT_C) return GPU_TILE;
  int units = pnt_assumed_units(request);
  int64_t teams = units > 1 && !request->has_many_teams ? (int64_t)TEAMS_FOR_EACH_WORKER * units : 0;
  int tile = LARGEST_CPU_TILE;
  while (tile > SMALLEST_CPU_TILE && extent < tile * teams) tile /= 4;
  return tile;
}

static int largest_block(const pnt_target *target) { return target->max_block > 0 ? target->max_block : LARGE_CLASS; }

static int64_t axis_limit(const pnt_target *target, int axis) {
  return target->max_block_axis[axis] > 0 ? target->max_block_axis[axis] : largest_block(target);
}

static int choose_lanes(const pnt_planner *p) {
  int64_t wanted = p->region->lanes < 0 ? DEFAULT_LANES : p->region->lanes;
  wanted = pnt_min(pnt_min(wanted, p->target->warp), pnt_min(largest_block(p->target), axis_limit(p->target, 0)));
  int lanes = 1;
  while (2L * lanes <= wanted) lanes *= 2;
  return lanes;
}

/* ---- The principal nest ---- */

/* Nests with an exclusive cannot be flattened, so they set the block's depth. Otherwise the heaviest nest does, which
 * for a general variant must be judged from the source alone. Gives -1 if there are no nests. */
static int principal_nest(const pnt_planner *p) {
  const ir_nest_info *nests = p->region->nests.items;
  int count = p->region->nests.count, depth = 0, best = -1;
  double most = -1;
  for (int i = 0; i < count; i++) {
    double weight = nests[i].uses_exclusive ? 1e300 : nests[i].weight;
    if (weight <= most || (p->specialize && !nests[i].uses_exclusive)) continue;
    most = weight;
    depth = nests[i].depth;
  }
  most = -1;
  for (int i = 0; i < count; i++) {
    double work = (nests[i].weight + 1e-9) * (double)pnt_box_size(p->plan->nests[i].count);
    if (work <= most || (depth != 0 && nests[i].depth != depth)) continue;
    most = work;
    best = i;
  }
  return best;
}

/* The box that holds the principal nest and all that is known of the others of its depth. */
static void enclose_nests(const pnt_planner *p, int principal, int64_t *box) {
  const ir_nest_info *nests = p->region->nests.items;
  for (int i = 0; i < p->region->nests.count; i++)
    for (int axis = 0; axis < 3 && nests[i].depth == nests[principal].depth; axis++)
      if (p->plan->nests[i].is_known[axis] || nests[i].uses_exclusive)
        box[axis] = pnt_max(box[axis], p->plan->nests[i].count[axis]);
}

/* ---- The block ---- */

/* At most `room` hardware threads for `count` threads: all of them, else a divisor that is not much less than the room,
 * else an even share. When it is cut down it stays a multiple of `grain` if it can. */
static int64_t fit_axis(int64_t count, int64_t room, int64_t grain) {
  if (count <= room) return count;
  if (room < grain) grain = 1;
  room -= room % grain;
  int64_t fewest = pnt_ceil_div(count, room);
  for (int64_t passes = fewest; passes - fewest <= pnt_min(fewest / 2, 16) && passes < INT64_MAX; passes++)
    if (count % passes == 0 && count / passes % grain == 0) return count / passes;
  return pnt_round_up(pnt_ceil_div(count, fewest), grain);
}

static void fit_block(const pnt_target *target, const int64_t *wanted, int64_t limit, int lanes, int64_t *block) {
  int64_t room = pnt_max(pnt_min(limit, axis_limit(target, 0)) / lanes, 1);
  block[0] = lanes * fit_axis(wanted[0], room, pnt_max(target->warp / lanes, 1));
  block[1] = fit_axis(wanted[1], pnt_max(pnt_min(limit / block[0], axis_limit(target, 1)), 1), 1);
  block[2] = fit_axis(wanted[2], pnt_max(pnt_min(limit / (block[0] * block[1]), axis_limit(target, 2)), 1), 1);
}

/* Pads axis 0 until the block is whole warps, giving up rows if that passes the limit. One warp is the least. */
static void fill_warps(const pnt_target *target, int64_t limit, int lanes, int64_t *block) {
  for (;;) {
    int64_t rows = block[1] * block[2];
    int64_t grain = pnt_max(target->warp / pnt_min(rows & -rows, target->warp), lanes);
    int64_t padded = pnt_round_up(block[0], grain), room = pnt_min(limit / rows, axis_limit(target, 0));
    if (padded <= room || rows == 1) {
      block[0] = padded <= room ? padded : pnt_max(room - room % grain, grain);
      return;
    }
    int axis = block[2] > 1 ? 2 : 1;
    block[axis] = (block[axis] + 1) / 2;
  }
}

static bool fits_whole(const pnt_target *target, const int64_t *box, int lanes, int64_t limit) {
  return pnt_size_mul(pnt_box_size(box), lanes) <= limit && box[0] * lanes <= axis_limit(target, 0) &&
         box[1] <= axis_limit(target, 1) && box[2] <= axis_limit(target, 2);
}

/* The bytes of the shared arrays, or of one thread's exclusives, if none shared any. */
static int64_t bytes_of(const pnt_planner *p, ir_array_kind kind) {
  int64_t bytes = 0;
  for (int i = 0; i < p->region->arrays.count; i++) {
    const ir_array *array = &p->region->arrays.items[i];
    if (array->kind == kind && array->level != 1 && pnt_array_is_touched(array))
      bytes = pnt_size_add(bytes, pnt_size_mul(p->items[i].elements, pnt_type_bytes(array->element)));
  }
  return bytes;
}

/* A hardware thread that runs several threads has more loads in flight, shares loads among them and needs fewer
 * barriers. That pays only while enough hardware threads are left. */
static int64_t coarsened_block(const pnt_planner *p, int64_t threads) {
  const pnt_target *target = p->target;
  int64_t shared = pnt_size_add(bytes_of(p, IR_ARRAY_SHARED), p->arena_bytes[0][0]),
          kept = bytes_of(p, IR_ARRAY_EXCLUSIVE);
  int64_t teams_per_unit =
      shared > 0 && target->unit_shared_bytes > 0 ? pnt_max(target->unit_shared_bytes / shared, 1) : INT32_MAX;
  int64_t block = SMALLEST_BLOCK;
  while (block < LARGE_CLASS && (threads > block * GOOD_PASSES || block * teams_per_unit < BUSY_THREADS ||
                                 pnt_size_mul(kept, pnt_ceil_div(threads, block)) > KEPT_BYTES))
    block *= 2;
  if (!p->frame || p->request->has_many_teams) return block;
  /* Teams too few to fill the device get more hardware threads, in two steps, since each is a variant of its own. */
  int64_t needed = pnt_ceil_div((int64_t)pnt_assumed_units(p->request) * BUSY_THREADS, pnt_max(p->plan->teams, 1));
  return needed <= block ? block : needed <= SMALL_CLASS ? SMALL_CLASS : LARGE_CLASS;
}

static int64_t preferred_limit(const pnt_planner *p, const int64_t *wanted, int lanes, int64_t limit) {
  int64_t preferred = STRIDING_BLOCK, threads = pnt_size_mul(pnt_box_size(wanted), lanes);
  while (preferred < limit && threads > preferred * MOST_PASSES) preferred *= 2;
  if (p->specialize) preferred = coarsened_block(p, threads);
  return pnt_min(preferred, limit);
}

static void choose_block(const pnt_planner *p, int principal, int lanes, int64_t limit, int64_t *block) {
  const pnt_target *target = p->target;
  int64_t wanted[3] = {p->region->cooperates ? NESTLESS_BLOCK : 1, 1, 1}, box[3];
  for (int axis = 0; axis < 3; axis++) {
    if (principal >= 0) wanted[axis] = pnt_max(p->plan->nests[principal].count[axis], 1);
    box[axis] = wanted[axis];
  }
  if (principal >= 0) enclose_nests(p, principal, box);

  if ((!p->specialize || target->is_cpu) && fits_whole(target, box, lanes, limit))
    fit_block(target, box, limit, lanes, block);
  else fit_block(target, wanted, target->is_cpu ? limit : preferred_limit(p, wanted, lanes, limit), lanes, block);
  if (p->region->cooperates && target->warp > 1) fill_warps(target, limit, lanes, block);
}

/* ---- Mappings ---- */

static bool is_better_flat(const pnt_nest_plan *nest, const int64_t *runners) {
  int64_t passes = 1;
  for (int axis = 0; axis < 3; axis++) {
    if (!nest->is_known[axis]) return false;
    if (nest->count[axis] > runners[axis])
      passes = pnt_size_mul(passes, pnt_ceil_div(nest->count[axis], runners[axis]));
  }
  return passes > 1 && pnt_ceil_div(pnt_box_size(nest->count), pnt_box_size(runners)) < passes;
}

/* `runners` is the block in threads rather than lanes. Gives whether a nest along the axes passes it. */
static bool map_nests(pnt_planner *p, int principal, const int64_t *runners) {
  const ir_nest_info *nests = p->region->nests.items;
  bool is_strided = false;
  for (int i = 0; i < p->region->nests.count; i++) {
    const pnt_nest_plan *nest = &p->plan->nests[i];
    bool is_flat = !nests[i].uses_exclusive &&
                   (nests[i].depth != nests[principal].depth || (p->specialize && is_better_flat(nest, runners)));
    p->words[pnt_word_of_nest(p->region, i)] = is_flat ? IR_MAP_FLAT : IR_MAP_AXES;
    for (int axis = 0; axis < 3 && !is_flat; axis++)
      is_strided |= (nest->is_known[axis] || nests[i].uses_exclusive) && nest->count[axis] > runners[axis];
  }
  return is_strided;
}

void pnt_planner_shape(pnt_planner *p, int cap) {
  int lanes = choose_lanes(p), principal = principal_nest(p);
  int64_t largest = pnt_min(largest_block(p->target), p->specialize ? INT32_MAX : LARGE_CLASS);
  int64_t *block = &p->words[IR_WORD_BLOCK];
  choose_block(p, principal, lanes, pnt_min(largest, cap), block);
  for (int axis = 0; axis < 3; axis++) p->plan->block[axis] = (int)block[axis];

  int64_t runners[3] = {block[0] / lanes, block[1], block[2]}, threads = pnt_box_size(block);
  int64_t general_class = threads <= SMALL_CLASS && !p->has_open_counts ? SMALL_CLASS : LARGE_CLASS;
  p->words[IR_WORD_LANES] = lanes;
  p->words[IR_WORD_STRIDED] = map_nests(p, principal, runners) || p->has_open_counts;
  p->words[IR_WORD_BLOCK_CLASS] = p->specialize ? threads : pnt_max(pnt_min(general_class, largest), threads);
}
