/* The clock, and who ran at each of its ticks.
 *
 * A stamp has no room for a team and a thread, so they are looked up by its time. The threads of a nest take one entry
 * together, as do the lanes of a loop, and so do all the teams in a row that take the same course as the one before
 * them. When the entries pile up, those that no stamp refers to any more are dropped, so the history grows with the
 * shadow and not with the length of the run. */
#include "device/check/run.h"

#include <string.h>

enum {
  LEAST_LIMIT = 8192,
  STAMPS_FOR_AN_ENTRY = 128 /* a sweep reads this many stamps, at most, for each entry made since the last */
};

/* The entry that holds the stamp's time. Neighbouring stamps are often of one, so `guess` is tried first. */
static size_t find(const check_run *run, pnt_stamp stamp, size_t guess) {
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

/* For a time in teams that repeat the one before: the same point of that team. */
static pnt_stamp in_model(const check_stretch *repeat, pnt_stamp stamp) {
  return repeat->first - repeat->period + (stamp - repeat->first) % repeat->period;
}

static void keep(check_run *run, pnt_stamp stamp) {
  check_stretch *stretch = &run->history[run->history_guess = find(run, stamp, run->history_guess)];
  stretch->is_needed = true;
  if (stretch->step == CHECK_REPEAT) run->history[find(run, in_model(stretch, stamp), 0)].is_needed = true;
}

static void sweep(check_run *run) {
  size_t stamps = pnt_shadow_visit(run, keep), kept = 0;
  for (size_t i = 0; i < run->suspect_count; ++i) keep(run, run->suspects[i].stamp);
  for (size_t i = 0; i < run->history_count; ++i) {
    if (!run->history[i].is_needed) continue;
    run->history[kept] = run->history[i];
    run->history[kept++].is_needed = false;
  }
  run->history_count = kept;
  run->history_guess = 0;
  run->course = run->model = (check_course){0};
  run->history_limit = 2 * kept + (stamps + run->suspect_count) / STAMPS_FOR_AN_ENTRY;
}

void pnt_check_tick(check_run *run, check_step step) {
  run->calls.now += CHECK_TICK;
  if (step != CHECK_OTHER) {
    check_stretch *last = &run->history[run->history_count - 1];
    if (last->first + CHECK_TICK == run->calls.now) last->step = step;
    if (last->step == step) return;
  }
  if (run->history_count >= LEAST_LIMIT + run->history_limit) sweep(run);
  run->history = pnt_check_grow(run, run->history, run->history_count, &run->history_capacity, sizeof *run->history);
  run->history[run->history_count++] = (check_stretch){.first = run->calls.now, .actor = run->actor};
}

static bool follows_model(const check_run *run) {
  const check_course *course = &run->course, *model = &run->model;
  if (course->count != model->count || course->ticks != model->ticks) return false;
  const check_stretch *ours = &run->history[course->entry], *theirs = &run->history[model->entry];
  for (size_t i = 0; i < course->count; ++i) {
    check_actor actor = ours[i].actor;
    actor.team = theirs[i].actor.team;
    if (ours[i].first - ours->first != theirs[i].first - theirs->first || ours[i].step != theirs[i].step ||
        memcmp(&actor, &theirs[i].actor, sizeof actor) != 0)
      return false;
  }
  return true;
}

/* Replaces the entries of the team that has ended, if they are those of the one before. */
static void fold_team(check_run *run) {
  check_course *course = &run->course;
  course->count = run->history_count - course->entry;
  course->ticks = run->calls.now + CHECK_TICK - run->team_began;
  if (!follows_model(run)) {
    run->model = *course;
    return;
  }
  bool is_first = course->entry == run->model.entry + run->model.count;
  if (is_first)
    run->history[course->entry] =
        (check_stretch){.first = run->team_began, .period = course->ticks, .step = CHECK_REPEAT};
  run->history_count = course->entry + is_first;
  run->history_guess = 0;
}

void pnt_check_tick_team(check_run *run) {
  if (run->course.count) fold_team(run);
  pnt_check_tick(run, CHECK_OTHER);
  run->course = (check_course){.entry = run->history_count - 1, .count = 1};
  run->team_began = run->calls.now;
}

check_actor pnt_check_actor_at(check_run *run, pnt_stamp stamp) {
  const check_stretch *stretch = &run->history[run->history_guess = find(run, stamp, run->history_guess)];
  int64_t teams_later = 0;
  if (stretch->step == CHECK_REPEAT) {
    teams_later = 1 + (int64_t)((stamp - stretch->first) / stretch->period);
    stamp = in_model(stretch, stamp);
    stretch = &run->history[find(run, stamp, 0)];
  }
  check_actor actor = stretch->actor;
  actor.team += teams_later;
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
