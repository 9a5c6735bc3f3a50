/* Whether an access races with a granule's stamps, and which stamps must be kept after it.
 *
 * One access *stands for* another if it is a write or has the same action, and so conflicts with all that the other
 * does. A stamp is needless if whatever will be unordered with it will also be unordered with one that stands for it:
 *  - A stamp gives way to a later access that is ordered after it.
 *  - A stamp that is ordered before all that its team has yet to do matters only to later teams.
 *  - A new access is *covered* by one of an earlier team, by one of its own thread or lane, and by one of an earlier
 *    lane. So it is by one of an earlier thread of its nest, if a barrier follows.
 *  - If none follows, that thread runs again. Then it takes a *pair* from different threads, since no access is ordered
 *    after both. In a kernel that syncs its warps they must be from different warps, or else serve only for their own
 *    warp; and if it syncs parts of warps, each thread of a lone warp needs its stamp. */
#include "device/check/run.h"

#include <string.h>

/* ---- Order ---- */

/* For a stamp of an earlier nest that has no barrier. */
static bool is_unfenced(check_run *run, pnt_stamp stamp) {
  bool is_cuda = run->job->map->warp > 0;
  check_actor earlier = pnt_check_actor_at(run, stamp);
  /* The team-level code of a CUDA kernel is the compiler's. */
  if (earlier.thread < 0 || run->actor.thread < 0) return !is_cuda;
  if (is_cuda) return earlier.thread != run->actor.thread && !pnt_warps_order(run, earlier.thread, stamp);
  int64_t place[3];
  pnt_actor_thread(&earlier, place);
  return memcmp(place, run->place, sizeof place) != 0;
}

static bool is_unordered(check_run *run, const pnt_object *object, pnt_stamp stamp) {
  if (stamp < run->team_began || pnt_span_holds(run->threads, stamp) || pnt_span_holds(run->lanes, stamp)) return true;
  return stamp >= pnt_object_open(run, object) && stamp < run->nest_began && is_unfenced(run, stamp);
}

/* A write makes the plainest message, then an atomic; and of two, the earlier. */
static pnt_stamp better_rival(pnt_stamp one, pnt_stamp other) {
  if (!one) return other;
  if (pnt_stamp_action(one) == pnt_stamp_action(other)) return one < other ? one : other;
  return pnt_stamp_action(one) == PNT_STAMP_WRITE || pnt_stamp_action(other) == PNT_STAMP_READ ? one : other;
}

/* ---- Covering ---- */

static bool stands_for(pnt_stamp stamp, pnt_stamp other) {
  return pnt_stamp_action(stamp) == PNT_STAMP_WRITE || pnt_stamp_action(stamp) == pnt_stamp_action(other);
}

/* The place of a stamp that makes the new one needless, or -1. */
static int find_cover(const check_run *run, const check_stamps *kept, pnt_stamp stamp, bool needs_pair) {
  for (int i = 0; i < kept->count; ++i) {
    pnt_stamp other = kept->items[i];
    if (stands_for(other, stamp) &&
        (other < run->team_began || other >= run->calls.own || pnt_span_holds(run->lanes, other) ||
         (!needs_pair && pnt_span_holds(run->threads, other))))
      return i;
  }
  return -1;
}

/* Whether nothing but a barrier can order the running thread after this stamp. */
static bool is_foreign(check_run *run, pnt_stamp stamp) {
  const pnt_check_map *map = run->job->map;
  if (stamp >= run->nest_began) return map->syncs_warps ? stamp < run->warp_began : pnt_span_holds(run->threads, stamp);
  int64_t thread = pnt_check_actor_at(run, stamp).thread, width = map->syncs_warps ? map->warp : 1;
  return thread >= 0 && thread / width != run->actor.thread / width;
}

/* If a stamp from `since` on makes a pair with the new one, drops those of that time that the two cover. */
static bool pair_up(check_run *run, check_stamps *kept, pnt_stamp stamp, pnt_stamp since, bool within_warp) {
  pnt_stamp partner = 0;
  for (int i = 0; i < kept->count; ++i) {
    pnt_stamp other = kept->items[i];
    if (other >= since && stands_for(other, stamp) && (!partner || other < partner) &&
        (within_warp ? pnt_span_holds(run->threads, other) : is_foreign(run, other)))
      partner = other;
  }
  if (!partner) return false;
  int count = 0;
  for (int i = 0; i < kept->count; ++i)
    if (kept->items[i] < since || kept->items[i] == partner || !stands_for(stamp, kept->items[i]) ||
        !stands_for(partner, kept->items[i]))
      kept->items[count++] = kept->items[i];
  kept->count = count;
  return true;
}

/* The two must stay unordered for equally long, which in OKL takes stamps of one nest. */
static bool find_pair(check_run *run, check_stamps *kept, pnt_stamp stamp) {
  const pnt_check_map *map = run->job->map;
  return pair_up(run, kept, stamp, map->warp ? run->open : run->nest_began, false) ||
         (map->syncs_warps && !map->splits_warps && pair_up(run, kept, stamp, run->warp_began, true));
}

/* ---- An access ---- */

pnt_stamp pnt_races_add(check_run *run, const pnt_object *object, size_t granule, pnt_stamp stamp) {
  check_stamps stamps;
  pnt_shadow_load(run, object->memory, granule, &stamps);
  int count = stamps.items[0] >= object->born ? stamps.count : 0;
  pnt_stamp action = pnt_stamp_action(stamp), rival = 0;
  bool is_unset = action == PNT_STAMP_READ && !object->is_buffer && (!count || stamps.items[0] & PNT_STAMP_UNSET);
  bool may_race = action == PNT_STAMP_WRITE; /* a later access of this action, while PNT_STAMP_COVERS holds */
  pnt_stamp met = run->covers_by_warp ? pnt_warps_met(run) : 0;

  stamps.count = 0;
  for (int i = 0; i < count; ++i) {
    pnt_stamp other = stamps.items[i] & ~CHECK_CELL_FLAGS;
    bool is_settled = other >= run->team_began && other < pnt_object_open(run, object);
    bool conflicts = action == PNT_STAMP_WRITE || action != pnt_stamp_action(other);
    bool is_ordered = !is_unordered(run, object, other);
    if (!is_ordered) rival = conflicts ? better_rival(rival, other) : rival;
    else if (stands_for(stamp, other) || (is_settled && (!object->is_buffer || run->is_last_team))) continue;
    may_race |= conflicts && !is_settled && !(is_ordered && other < met);
    stamps.items[stamps.count++] = other;
  }

  bool needs_pair = run->actor.thread >= 0 && !run->covers && object->is_common;
  bool is_paired = needs_pair && find_pair(run, &stamps, stamp);
  int at = is_paired ? -1 : find_cover(run, &stamps, stamp, needs_pair);
  if (at < 0) {
    if (stamps.count == CHECK_MOST_STAMPS) pnt_ctx_bug(&run->ctx, "a granule has too many stamps");
    at = stamps.count++;
    stamps.items[at] = stamp;
  }
  /* The cell is a stamp that is settled no sooner than the others of its team. */
  pnt_stamp cell = stamps.items[at];
  stamps.items[at] = stamps.items[0];
  bool covers = run->actor.thread >= 0 && (is_paired || !needs_pair) && !may_race && pnt_stamp_action(cell) == action;
  stamps.items[0] = cell | (covers ? PNT_STAMP_COVERS : 0) | (is_unset ? PNT_STAMP_UNSET : 0);
  pnt_shadow_store(run, object->memory, granule, &stamps);
  return rival;
}
