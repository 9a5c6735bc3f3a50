/* Races across a @nobarrier.
 *
 * Such a nest is not ordered with what directly follows it: the next nest, in which each thread is ordered only with
 * itself, or the next team-level statement that touches the team's memory. One stamp cannot say that a granule was
 * touched by some other thread than a given one, but two can. So the nest notes its first two threads for each action,
 * in planes of its own; nests take two sets of these in turn, since one may read the last's while it fills its own. */
#include "device/check/run.h"

enum { WITNESSES = 2 };

static int plane_of(int side, pnt_action action, int witness) {
  return CHECK_ACTIONS * (1 + side * WITNESSES + witness) + (int)action;
}

void pnt_unfenced_fork(check_run *run, bool has_barrier) {
  if (run->unfenced.follower) run->unfenced.last.length = 0;
  run->unfenced.follower = 0;
  run->unfenced.is_running = !has_barrier;
  /* Turns are taken only when needed, which spares most kernels the second set. */
  run->unfenced.side = run->unfenced.last.length ? !run->unfenced.side : 0;
  run->minds_fences = !has_barrier || run->unfenced.last.length;
}

void pnt_unfenced_join(check_run *run) {
  check_stamp first = run->threads.first;
  run->unfenced.last = (check_span){first, run->unfenced.is_running ? run->now + CHECK_TICK - first : 0};
  run->minds_fences = run->unfenced.is_running;
  run->unfenced.is_running = false;
}

static check_stamp find_rival(const check_run *run, const check_object *object, size_t granule, pnt_action action) {
  bool in_nest = run->actor.thread >= 0;
  int side = in_nest ? !run->unfenced.side : run->unfenced.side;
  for (pnt_action other = PNT_ACTION_READ; other <= PNT_ACTION_ATOMIC; ++other)
    for (int witness = 0; witness < WITNESSES && pnt_actions_conflict(action, other); ++witness) {
      const check_stamp *stamps = object->memory->planes[plane_of(side, other, witness)];
      if (!stamps || !pnt_span_holds(run->unfenced.last, stamps[granule]) || stamps[granule] < object->born) break;
      check_actor earlier = pnt_check_actor_at(run, stamps[granule]);
      if (!in_nest || !pnt_actors_share_thread(&earlier, &run->actor)) return stamps[granule];
    }
  return 0;
}

static void note(check_run *run, check_memory *memory, size_t granule, check_stamp stamp) {
  for (int witness = 0; witness < WITNESSES; ++witness) {
    int plane = plane_of(run->unfenced.side, pnt_stamp_site(run, stamp)->action, witness);
    check_stamp *kept = &pnt_memory_plane(run, memory, plane)[granule];
    if (*kept < run->threads.first) *kept = stamp;
    if (!pnt_span_holds(run->threads, *kept)) return;
  }
}

check_stamp pnt_unfenced_touch(check_run *run, const check_object *object, size_t granule, check_stamp stamp) {
  const pnt_site *site = pnt_stamp_site(run, stamp);
  if (!pnt_origin_is_common(object->origin)) return 0;
  if (run->actor.thread < 0) {
    if (!run->unfenced.follower) run->unfenced.follower = site->statement;
    run->minds_fences = run->unfenced.follower == site->statement;
    if (!run->minds_fences) return 0;
  }
  if (run->unfenced.is_running) note(run, object->memory, granule, stamp);
  return find_rival(run, object, granule, site->action);
}
