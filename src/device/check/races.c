/* Whether an access races with a granule's stamps, and which stamps must be kept after it.
 *
 * One access *stands for* another if it is a write or has the same action, and so conflicts with all that the other
 * does. A stamp is needless if whatever will be unordered with it will also be unordered with one that stands for it:
 *  - A stamp gives way to a later access that is ordered after it.
 *  - A stamp that is ordered before all that its team has yet to do matters only to later teams.
 *  - A new access is *covered* by one of an earlier team, by one of its own thread or lane, and by one of an earlier
 *    lane. So it is by one of an earlier thread of its nest, if a barrier follows.
 *  - If none follows, that thread runs again. Then it takes two from different threads, since no access is ordered
 *    after both; or from different warps, in a kernel that syncs its warps. */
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

typedef struct cover {
  int index;     /* of a stamp that makes the new one needless, or -1 */
  bool is_final; /* the rest of this nest needs no stamp of this action either */
} cover;

/* Threads that can be ordered without a barrier have one number. */
static int64_t circle_of(const check_run *run, int64_t thread) {
  return run->job->map->syncs_warps ? thread / run->job->map->warp : thread;
}

static cover find_cover(check_run *run, const pnt_object *object, const check_stamps *kept, pnt_stamp stamp) {
  bool needs_two = run->lacks_barrier && object->is_common;
  /* Stamps from this time on stay unordered for as long as the new one. */
  pnt_stamp lasting = run->job->map->warp ? run->open : run->nest_began;
  cover found = {-1, !needs_two && run->actor.thread >= 0};
  int64_t first_circle = -1;
  for (int i = 0; i < kept->count; ++i) {
    pnt_stamp other = kept->items[i];
    if (!stands_for(other, stamp)) continue;
    if (other < run->team_began || (!needs_two && pnt_span_holds(run->threads, other))) return (cover){i, true};
    if (other >= run->calls.own || pnt_span_holds(run->lanes, other)) found.index = i;
    int64_t thread = needs_two && other >= lasting ? pnt_check_actor_at(run, other).thread : -1;
    if (thread < 0) continue;
    int64_t circle = circle_of(run, thread);
    if (first_circle >= 0 && circle != first_circle) return (cover){i, true};
    first_circle = circle;
  }
  found.is_final |= first_circle >= 0 && first_circle != circle_of(run, run->actor.thread);
  return found;
}

/* ---- An access ---- */

pnt_stamp pnt_races_add(check_run *run, const pnt_object *object, size_t granule, pnt_stamp stamp) {
  check_stamps stamps;
  pnt_shadow_load(run, object->memory, granule, &stamps);
  int count = stamps.items[0] >= object->born ? stamps.count : 0;
  pnt_stamp action = pnt_stamp_action(stamp), rival = 0;
  bool is_unset = action == PNT_STAMP_READ && !object->is_buffer && (!count || stamps.items[0] & PNT_STAMP_UNSET);
  bool may_race = action == PNT_STAMP_WRITE; /* another access of this action, later in the nest */

  stamps.count = 0;
  for (int i = 0; i < count; ++i) {
    pnt_stamp other = stamps.items[i] & ~CHECK_CELL_FLAGS;
    bool is_settled = other >= run->team_began && other < pnt_object_open(run, object);
    bool conflicts = action == PNT_STAMP_WRITE || action != pnt_stamp_action(other);
    if (is_unordered(run, object, other)) rival = conflicts ? better_rival(rival, other) : rival;
    else if (stands_for(stamp, other) || (is_settled && (!object->is_buffer || run->is_last_team))) continue;
    may_race |= conflicts && !is_settled;
    stamps.items[stamps.count++] = other;
  }

  cover found = find_cover(run, object, &stamps, stamp);
  if (found.index < 0) {
    if (stamps.count == CHECK_MOST_STAMPS) pnt_ctx_bug(&run->ctx, "a granule has too many stamps");
    stamps.items[found.index = stamps.count++] = stamp;
  }
  /* The cell is a stamp that is settled no sooner than the others of its team. */
  pnt_stamp cell = stamps.items[found.index];
  stamps.items[found.index] = stamps.items[0];
  bool covers = found.is_final && !may_race && pnt_stamp_action(cell) == action;
  stamps.items[0] = cell | (covers ? PNT_STAMP_COVERS : 0) | (is_unset ? PNT_STAMP_UNSET : 0);
  pnt_shadow_store(run, object->memory, granule, &stamps);
  return rival;
}
