/* Runs a checked launch, and follows it from team to team, thread to thread and lane to lane. */
#include "device/check/run.h"

#include "device/cpu_teams.h"

#include <stdlib.h>

enum { PROGRESS_NANOSECONDS = 1000000000, TICKS_BETWEEN_LOOKS = 4096 };

static void tick(check_run *run, check_step step) {
  pnt_check_tick(run, step);
  if (run->now < run->next_look) return;
  run->next_look = run->now + TICKS_BETWEEN_LOOKS * CHECK_TICK;
  int64_t time = pnt_cpu_nanoseconds();
  if (time < run->next_progress) return;
  run->next_progress = time + PROGRESS_NANOSECONDS;
  const pnt_check_job *job = run->job;
  long long teams = job->teams[0] * job->teams[1] * job->teams[2], done = run->actor.team;
  pnt_log(PNT_LOG_PROGRESS, "checking '%s': %d%%, team %lld of %lld; findings so far: %d", job->kernel,
          (int)(100.0 * (double)done / (double)teams), done + 1, teams, job->findings->list.count);
}

static void next_team(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  ++run->actor.team;
  tick(run, CHECK_OTHER);
  run->team_began = run->now;
  run->unfenced.last.length = 0;
  run->minds_fences = false;
  pnt_objects_enter_team(run);
}

static void fork_threads(pnt_checker *checker, int depth, long x, long y, long z, int has_barrier) {
  check_run *run = pnt_check_run_of(checker);
  (void)z;
  run->actor.depth = depth;
  run->actor.count[0] = x;
  run->actor.count[1] = y;
  run->threads = (check_span){run->now + CHECK_TICK, 0};
  pnt_unfenced_fork(run, has_barrier);
}

static void next_thread(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  tick(run, ++run->actor.thread ? CHECK_NEXT_THREAD : CHECK_OTHER);
  run->threads.length = run->now - run->threads.first;
  if (run->exclusives.count) pnt_objects_enter_thread(run);
}

static void join_threads(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  pnt_accesses_settle(run);
  pnt_unfenced_join(run);
  run->threads.length = 0;
  run->actor.thread = -1;
  run->actor.depth = 0;
  tick(run, CHECK_OTHER);
  if (run->exclusives.count) pnt_objects_enter_thread(run);
}

static void fork_lanes(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  run->lanes = (check_span){run->now + CHECK_TICK, 0};
}

static void next_lane(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  tick(run, ++run->actor.lane ? CHECK_NEXT_LANE : CHECK_OTHER);
  run->lanes.length = run->now - run->lanes.first;
}

static void join_lanes(pnt_checker *checker) {
  check_run *run = pnt_check_run_of(checker);
  run->lanes.length = 0;
  run->actor.lane = -1;
  tick(run, CHECK_OTHER);
}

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
  pnt_objects_start(run);
  pnt_accesses_start(run);
  pnt_tagged level0 = ((pnt_tagged)run->extern_tag << PNT_TAG_SHIFT) + run->arenas[0]->base;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): checked code takes tagged pointers */
  how->entry(tag_arguments(run, how->launch), (char *)level0, (char *)run->arenas[1]->base, 0, how->launch->teams);
}

pnt_status pnt_check_run(pnt_cpu_entry *entry, const pnt_backend_launch *launch) {
  check_run run = {.calls = {.next_team = next_team,
                             .fork = fork_threads,
                             .next_thread = next_thread,
                             .join = join_threads,
                             .fork_lanes = fork_lanes,
                             .next_lane = next_lane,
                             .join_lanes = join_lanes},
                   .job = launch->check,
                   .actor = {.team = -1, .thread = -1, .lane = -1},
                   .next_progress = pnt_cpu_nanoseconds() + PROGRESS_NANOSECONDS};
  pnt_status status = pnt_ctx_run(&run.ctx, run_teams, &(start){&run, entry, launch});
  pnt_memories_free(&run);
  pnt_check_unmap_pages(run.objects, CHECK_TAGS * sizeof *run.objects);
  pnt_check_unmap_pages(run.live, CHECK_TAGS * sizeof *run.live);
  free(run.history);
  free(run.suspects);
  pnt_ctx_clear(&run.ctx);
  return status;
}
