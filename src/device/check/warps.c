/* The order that __syncwarp gives, as vector clocks within each warp.
 *
 * A sync ends its thread's part of a nest. Two threads of a warp meet there if each names the other, and then each
 * knows all that the other did or knew. When a whole warp meets, one time says that for all its threads. Times only
 * grow, so nothing is reset for a new team. */
#include "device/check/run.h"

#include "base/checked.h"

#include <string.h>

typedef struct warp {
  uint64_t callers;                  /* the lanes that sync in the running nest */
  uint64_t masks[CHECK_WIDEST_WARP]; /* and whom each names */
  pnt_stamp met;                     /* all its threads are ordered after all that they did before this time */
  /* The same by [thread][other thread]; NULL until only some of them meet. */
  pnt_stamp (*known)[CHECK_WIDEST_WARP];
} warp;

typedef struct check_warps {
  PNT_LIST(warp) list;
  pnt_stamp joined[CHECK_WIDEST_WARP][CHECK_WIDEST_WARP]; /* `known` while it is worked out */
} check_warps;

static uint64_t bit(int64_t lane) { return UINT64_C(1) << lane; }
static int lowest(uint64_t lanes) { return __builtin_ctzl(lanes); }

void pnt_warps_sync(pnt_checker *checker, unsigned long mask) {
  check_run *run = pnt_check_run_of(checker);
  int64_t number = run->actor.thread / run->job->map->warp, lane = run->actor.thread % run->job->map->warp;
  if (!run->warps) run->warps = pnt_new(&run->ctx, check_warps);
  while (run->warps->list.count <= number) pnt_push(&run->ctx, &run->warps->list, (warp){0});
  run->warps->list.items[number].callers |= bit(lane);
  run->warps->list.items[number].masks[lane] = mask;
}

static uint64_t partners_of(const warp *w, int lane) {
  uint64_t partners = bit(lane);
  for (uint64_t named = w->masks[lane] & w->callers; named; named &= named - 1)
    if (w->masks[lowest(named)] & bit(lane)) partners |= bit(lowest(named));
  return partners;
}

static void join_some(check_run *run, warp *w, int size, pnt_stamp time) {
  if (!w->known) w->known = pnt_alloc(&run->ctx, (size_t)size, sizeof *w->known);
  pnt_stamp(*joined)[CHECK_WIDEST_WARP] = run->warps->joined;
  uint64_t last_partners = 0;
  int last = 0;
  for (uint64_t callers = w->callers; callers; callers &= callers - 1) {
    int lane = lowest(callers);
    uint64_t partners = partners_of(w, lane);
    memcpy(joined[lane], partners == last_partners ? joined[last] : w->known[lane], sizeof *joined);
    for (uint64_t rest = partners == last_partners ? 0 : partners; rest; rest &= rest - 1) {
      const pnt_stamp *theirs = w->known[lowest(rest)];
      for (int other = 0; other < size; ++other)
        if (theirs[other] > joined[lane][other]) joined[lane][other] = theirs[other];
      joined[lane][lowest(rest)] = time;
    }
    last_partners = partners;
    last = lane;
  }
  for (uint64_t callers = w->callers; callers; callers &= callers - 1)
    memcpy(w->known[lowest(callers)], joined[lowest(callers)], sizeof *joined);
}

void pnt_warps_join(check_run *run) {
  pnt_stamp time = run->calls.now + CHECK_TICK;
  int64_t threads = run->actor.thread + 1, width = run->job->map->warp;
  for (int i = 0; run->warps && i < run->warps->list.count; ++i) {
    warp *w = &run->warps->list.items[i];
    if (!w->callers) continue;
    int size = (int)pnt_min(width, threads - i * width);
    uint64_t meeting = w->callers;
    for (int lane = 0; lane < size; ++lane) meeting &= w->masks[lane];
    if (__builtin_popcountl(meeting) == size) w->met = time;
    else join_some(run, w, size, time);
    w->callers = 0;
  }
}

pnt_stamp pnt_warps_met(const check_run *run) {
  int64_t number = run->actor.thread / run->job->map->warp;
  return run->warps && number < run->warps->list.count ? run->warps->list.items[number].met : 0;
}

bool pnt_warps_order(const check_run *run, int64_t thread, pnt_stamp time) {
  int64_t width = run->job->map->warp, number = thread / width;
  if (!run->warps || number >= run->warps->list.count || number != run->actor.thread / width) return false;
  const warp *w = &run->warps->list.items[number];
  return time < w->met || (w->known && time < w->known[run->actor.thread % width][thread % width]);
}
