/* The clock, and who ran at each of its ticks.
 *
 * A stamp has no room for a team and a thread, so they are looked up by its time. The threads of a nest take one entry
 * together, as do the lanes of a loop. When the entries pile up, those that no stamp refers to any more are dropped, so
 * the history grows with the shadow and not with the length of the run. */
#include "device/check/run.h"

#include <string.h>

enum {
  LEAST_LIMIT = 4096,
  STAMPS_FOR_AN_ENTRY = 128 /* a sweep reads this many stamps, at most, for each entry made since the last */
};

/* The entry that holds the stamp's time. Neighbouring stamps are often of one, so `guess` is tried first. */
static size_t find(const check_run *run, check_stamp stamp, size_t guess) {
  const check_stretch *history = run->history;
  size_t low = 0, high = run->history_count;
  if (history[guess].first <= stamp && (guess + 1 == high || stamp < history[guess + 1].first)) return guess;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    if (history[middle].first <= stamp) low = middle;
    else high = middle;
  }
  return low;
}

static void sweep(check_run *run) {
  size_t stamps = 0, at = 0, kept = 0;
  for (const check_memory *memory = run->memories; memory; memory = memory->next)
    for (int plane = 0; plane < CHECK_PLANES; ++plane) {
      size_t count = memory->planes[plane] ? pnt_memory_granules(memory) : 0;
      for (size_t i = 0; i < count; ++i)
        if (memory->planes[plane][i]) run->history[at = find(run, memory->planes[plane][i], at)].is_needed = true;
      stamps += count;
    }
  for (size_t i = 0; i < run->suspect_count; ++i)
    run->history[at = find(run, run->suspects[i].stamp, at)].is_needed = true;

  for (size_t i = 0; i < run->history_count; ++i) {
    if (!run->history[i].is_needed) continue;
    run->history[kept] = run->history[i];
    run->history[kept++].is_needed = false;
  }
  run->history_count = kept;
  run->history_limit = 2 * kept + (stamps + run->suspect_count) / STAMPS_FOR_AN_ENTRY;
}

void pnt_check_tick(check_run *run, check_step step) {
  run->now += CHECK_TICK;
  if (step != CHECK_OTHER) {
    check_stretch *last = &run->history[run->history_count - 1];
    if (last->first + CHECK_TICK == run->now) last->step = step;
    if (last->step == step) return;
  }
  if (run->history_count >= LEAST_LIMIT + run->history_limit) sweep(run);
  run->history = pnt_check_grow(run, run->history, run->history_count, &run->history_capacity, sizeof *run->history);
  run->history[run->history_count++] = (check_stretch){.first = run->now, .actor = run->actor};
}

check_actor pnt_check_actor_at(const check_run *run, check_stamp stamp) {
  const check_stretch *stretch = &run->history[find(run, stamp, run->history_count - 1)];
  check_actor actor = stretch->actor;
  int64_t ticks = (int64_t)((stamp - stretch->first) / CHECK_TICK);
  if (stretch->step == CHECK_NEXT_THREAD) actor.thread += ticks;
  if (stretch->step == CHECK_NEXT_LANE) actor.lane += ticks;
  return actor;
}

void pnt_actor_thread(const check_actor *actor, int64_t thread[3]) {
  if (actor->depth <= 1) {
    thread[0] = actor->thread;
    thread[1] = thread[2] = 0;
    return;
  }
  int64_t row = actor->thread / actor->count[0];
  thread[0] = actor->thread % actor->count[0];
  thread[1] = row % actor->count[1];
  thread[2] = row / actor->count[1];
}

bool pnt_actors_share_thread(const check_actor *a, const check_actor *b) {
  int64_t one[3], other[3];
  pnt_actor_thread(a, one);
  pnt_actor_thread(b, other);
  return memcmp(one, other, sizeof one) == 0;
}
