/* Runs a checked launch, and follows it from team to team, thread to thread and lane to lane. */
#include "device/check/run.h"

#include "base/checked.h"
#include "device/cpu_teams.h"

#include <stdlib.h>
#include <string.h>

enum { PROGRESS_NANOSECONDS = 1000000000, MOST_TICKS_BETWEEN_LOOKS = 4096 };

/* ---- The clock ---- */

static void look_at_time(check_run *run) {
  const pnt_check_job *job = run->job;
  if (run->calls.now > UINT64_MAX / 2)
    pnt_ctx_fail(&run->ctx, PNT_ERROR_LIMIT, "kernel '%s' runs too many threads to check in one launch", job->kernel);
  /* Looks grow rarer while threads are short. */
  int64_t time = pnt_cpu_nanoseconds();
  bool is_early = time - run->last_look < PROGRESS_NANOSECONDS / 16;
  run->look_ticks = is_early ? pnt_min(2 * run->look_ticks, MOST_TICKS_BETWEEN_LOOKS) : 1;
  run->last_look = time;
  run->next_look = run->calls.now + (pnt_stamp)run->look_ticks * CHECK_TICK;
  if (time < run->next_progress) return;
  run->next_progress = time + PROGRESS_NANOSECONDS;
  long long teams = run->team_count, done = run->actor.team;
  pnt_log(PNT_LOG_PROGRESS, "checking '%s': %d%%, team %lld of %lld; findings so far: %d", job->kernel,
          (int)(100.0 * (double)done / (double)teams), done + 1, teams, job->findings->list.count);
}

static void set_own(pnt_checker *checker, pnt_stamp time) {
  checker->own = checker->readable[PNT_STAMP_READ >> PNT_SITE_BITS] = time;
  checker->readable[PNT_STAMP_WRITE >> PNT_SITE_BITS] = time;
  checker->readable[(PNT_STAMP_WRITE | PNT_STAMP_COVERS) >> PNT_SITE_BITS] = time;
}

static void set_covering(pnt_checker *checker, pnt_stamp time) {
  checker->covering = checker->readable[PNT_STAMP_COVERS >> PNT_SITE_BITS] = time;
  checker->readable[(PNT_STAMP_COVERS | PNT_STAMP_MORE) >> PNT_SITE_BITS] = time;
}

/* The tick that has just been made starts another team, thread or lane, or the team level again. */
static void take_over(check_run *run) {
  set_own(&run->calls, run->calls.now);
  if (run->calls.now >= run->next_look) look_at_time(run);
}

/* ---- Teams ---- */

static void enter_team_level(check_run *run) {
  take_over(run);
  run->nest_began = run->calls.now;
  set_covering(&run->calls, run->nest_began);
  run->lacks_barrier = run->covers_by_warp = false;
  run->follower = 0;
}

static void next_team(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  pnt_accesses_settle(run);
  pnt_shadow_end_team(run);
  run->is_last_team = ++run->actor.team == run->team_count - 1;
  pnt_check_tick_team(run);
  enter_team_level(run);
  run->open = checker->now;
  run->awaits_follower = run->is_unfenced = false;
  pnt_objects_enter_team(run);
}

/* ---- Threads ---- */

/* In a CUDA kernel only a barrier orders nests. A @nobarrier speaks of what directly follows, and no more. */
static void fork_threads(pnt_checker *checker, int depth, long x, long y, int has_barrier) {
  check_run *run = pnt_check_run_of(checker);
  run->actor.depth = depth;
  run->actor.count[0] = x;
  run->actor.count[1] = y;
  run->place[0] = -1;
  run->place[1] = run->place[2] = 0;
  run->nest_began = checker->now + CHECK_TICK;
  run->threads = (check_span){run->nest_began, 0};
  if (!run->is_unfenced || run->follower) run->open = run->nest_began;
  run->lacks_barrier = !has_barrier;
  run->awaits_follower = false;
  run->covers_by_warp = run->job->map->syncs_warps && (!has_barrier || run->open < run->nest_began);
  run->covers = has_barrier && !run->covers_by_warp ? PNT_STAMP_COVERS : 0;
  set_covering(checker, run->job->map->warp ? run->open : run->nest_began);
}

static void next_thread(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  pnt_check_tick(run, ++run->actor.thread ? CHECK_NEXT_THREAD : CHECK_OTHER);
  take_over(run);
  run->threads.length = checker->now - run->threads.first;
  if (run->covers_by_warp && (run->actor.thread & (run->job->map->warp - 1)) == 0) {
    run->warp_began = checker->now;
    set_covering(checker, run->warp_began);
  }
  for (int axis = 0; ++run->place[axis] == run->actor.count[axis % 2] && axis < 2; ++axis) run->place[axis] = 0;
  if (run->exclusives.count) pnt_objects_enter_thread(run);
}

static void join_threads(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  bool is_cuda = run->job->map->warp > 0;
  run->is_unfenced = run->lacks_barrier;
  run->awaits_follower = run->is_unfenced && !is_cuda;
  if (!run->is_unfenced || !is_cuda) pnt_accesses_settle(run);
  pnt_warps_join(run);
  if (!is_cuda) run->open = run->nest_began;
  run->covers = run->threads.length = 0;
  run->actor = (check_actor){.team = run->actor.team, .thread = -1, .lane = -1};
  pnt_check_tick(run, CHECK_OTHER);
  enter_team_level(run);
  if (!run->is_unfenced) run->open = checker->now;
  if (run->exclusives.count) pnt_objects_enter_thread(run);
}

/* ---- Lanes ---- */

static void fork_lanes(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  run->lanes = (check_span){checker->now + CHECK_TICK, 0};
  set_covering(checker, run->lanes.first);
}

static void next_lane(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  pnt_check_tick(run, ++run->actor.lane ? CHECK_NEXT_LANE : CHECK_OTHER);
  take_over(run);
  run->lanes.length = checker->now - run->lanes.first;
}

static void join_lanes(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  run->lanes.length = 0;
  run->actor.lane = -1;
  pnt_check_tick(run, CHECK_OTHER);
  set_own(checker, run->threads.first + run->threads.length);
  set_covering(checker, run->nest_began);
}

/* ---- A launch ---- */

typedef struct start {
  check_run *run;
  pnt_cpu_entry *entry;
  const pnt_backend_launch *launch;
} start;

static void *const *tag_arguments(check_run *run, const pnt_backend_launch *launch) {
  const pnt_check_job *job = run->job;
  void **args = pnt_new_array(&run->ctx, void *, launch->arg_count);
  pnt_tagged *pointers = pnt_new_array(&run->ctx, pnt_tagged, launch->arg_count);
  for (int i = 0; i < launch->arg_count; ++i) {
    const pnt_backend_arg *arg = &launch->args[i];
    pointers[i] = arg->memory ? (uintptr_t)arg->memory + (uint64_t)arg->offset : 0;
    args[i] = arg->value ? (void *)arg->value : &pointers[i];
  }
  for (int i = 0; i < job->buffer_count; ++i) {
    int arg = job->buffers[i].arg;
    if (arg >= 0) pointers[arg] = pnt_objects_in_buffer(run, i, pointers[arg]);
  }
  pointers[job->checker_arg] = (uintptr_t)&run->calls;
  return args;
}

/* Generated code holds nothing that needs freeing, so running out of memory may jump straight out of it. */
static void run_teams(pnt_ctx *ctx, void *data) {
  (void)ctx;
  const start *how = data;
  check_run *run = how->run;
  memset(run->calls.readable, 0xff, sizeof run->calls.readable);
  pnt_shadow_start(run);
  pnt_objects_start(run);
  pnt_accesses_start(run);
  pnt_tagged level0 = pnt_with_tag((uint64_t)run->extern_tag, run->arenas[0]->base);
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): checked code takes tagged pointers */
  how->entry(tag_arguments(run, how->launch), (char *)level0, (char *)run->arenas[1]->base, 0, how->launch->teams);
  pnt_accesses_settle(run);
}

pnt_status pnt_check_run(pnt_cpu_entry *entry, const pnt_backend_launch *launch) {
  check_run run = {.calls = {.next_team = next_team,
                             .fork = fork_threads,
                             .next_thread = next_thread,
                             .join = join_threads,
                             .fork_lanes = fork_lanes,
                             .next_lane = next_lane,
                             .join_lanes = join_lanes,
                             .sync_warp = pnt_warps_sync,
                             .narrow = pnt_narrow,
                             .fault = pnt_report_fault},
                   .team_count = launch->teams,
                   .job = launch->check,
                   .actor = {.team = -1, .thread = -1, .lane = -1},
                   .next_progress = pnt_cpu_nanoseconds() + PROGRESS_NANOSECONDS};
  pnt_status status = pnt_ctx_run(&run.ctx, run_teams, &(start){&run, entry, launch});
  pnt_memories_free(&run);
  pnt_check_unmap_pages(run.calls.objects, CHECK_TAGS * sizeof *run.calls.objects);
  pnt_check_unmap_pages(run.live, CHECK_TAGS * sizeof *run.live);
  free(run.history);
  free(run.suspects);
  pnt_ctx_clear(&run.ctx);
  return status;
}
