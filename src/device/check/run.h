/* The state of one checked launch, and what the checker's files offer each other.
 *
 * Teams, threads and lanes run in order, and a clock ticks whenever another one starts. So the accesses that are
 * unordered with the running one fill three ranges of the clock: the earlier teams, the earlier threads of this nest,
 * and the earlier lanes of this loop. Shadow memory keeps a *stamp*, a time and a site, for one read, one write and one
 * atomic of each granule. A stamp gives way only to an access that is ordered after it, since whatever is unordered
 * with a later unordered access is unordered with it too. That finds every access that races with an earlier one.
 *
 * Nothing is ever cleared: stamps older than an object's birth belong to what lay there before. */
#ifndef PNT_DEVICE_CHECK_RUN_H
#define PNT_DEVICE_CHECK_RUN_H

#include "abi/check_calls.h"
#include "device/check/check.h"

/* From the top: the time; for a write, whether it copied an unset value; the site. 0 is no access. */
typedef uint64_t check_stamp;
#define CHECK_UNSET (UINT64_C(1) << PNT_SITE_BITS)
#define CHECK_TICK (2 * CHECK_UNSET)

/* One plane of stamps for each pnt_action that accesses memory; unfenced.c has four more for each. */
enum { CHECK_ACTIONS = PNT_ACTION_ATOMIC + 1, CHECK_PLANES = 5 * CHECK_ACTIONS };

/* A range of addresses with its shadow. Objects that overlap lie in one. */
typedef struct check_memory {
  uint64_t base, bytes;
  int shift;                         /* a granule has 1 << shift bytes: as many as no access has split */
  check_stamp *planes[CHECK_PLANES]; /* each is made when it is first written */
  check_stamp emptied;               /* when an object in it last ended */
  void *storage;                     /* if the checker owns the bytes */
  size_t storage_bytes;
  struct check_memory *next;
} check_memory;

typedef enum check_state { CHECK_NO_OBJECT, CHECK_LIVE, CHECK_NULL, CHECK_ENDED } check_state;

/* What a tag stands for. */
typedef struct check_object {
  pnt_tagged start;
  uint64_t bytes;       /* 0 unless it is live */
  check_memory *memory; /* NULL if no access to it can race or find it unset */
  check_stamp born;
  const pnt_origin *origin;
  check_state state;
  bool starts_unset;
  bool is_adopted; /* a whole buffer, reached by its address alone */
  int next_free;
} check_object;

enum { CHECK_TAGS = 1 << (64 - PNT_TAG_SHIFT), CHECK_SKIP_TAG = 1 };

/* Who runs. */
typedef struct check_actor {
  int64_t team;
  int64_t thread, lane; /* -1 outside a nest, or outside a @vector loop */
  int64_t count[2];     /* of the nest's first two axes */
  int depth;
} check_actor;

/* How the actor differs from that of the tick before. */
typedef enum check_step { CHECK_SAME, CHECK_NEXT_THREAD, CHECK_NEXT_LANE, CHECK_OTHER } check_step;

/* Ticks from `first` on that all take one step. */
typedef struct check_stretch {
  check_stamp first;
  check_actor actor;
  check_step step;
  bool is_needed;
} check_stretch;

/* The `length` ticks from `first`. */
typedef struct check_span {
  check_stamp first, length;
} check_span;

/* The storage of one declaration, which all its objects use in turn. */
typedef struct check_home {
  check_memory *memory;
  uint64_t bytes, stride; /* of one copy, and from one to the next */
  int tag;                /* of its live object, or 0 */
} check_home;

/* A read of unset memory that may yet turn out to be a race. */
typedef struct check_suspect {
  check_stamp stamp;
  pnt_tagged pointer;
} check_suspect;

typedef struct check_run {
  pnt_checker calls; /* first, so that a call can find the rest */
  const pnt_site *sites;
  check_object *objects;
  check_stamp now;
  check_stamp team_began;
  check_span threads, lanes; /* those before the running one */
  bool minds_fences;         /* a nest without a barrier runs, or has just ended */

  pnt_ctx ctx; /* its way out, and its small allocations */
  const pnt_check_job *job;
  check_actor actor;
  char *zeros; /* what a bad read gets */

  check_stretch *history;
  size_t history_count, history_capacity, history_limit;
  check_stamp next_look; /* at the time of day */
  int64_t next_progress;

  check_memory *memories, *arenas[2];
  check_memory **buffer_memories; /* for each of the job's buffers, as are the tags */
  int *buffer_tags;
  check_home *homes; /* for each origin */
  PNT_LIST(int) exclusives;
  int *live, live_count; /* the tags of declarations and allocations, shallowest first */
  int extern_tag;
  int tags_used, first_free, last_free, free_count;

  check_suspect *suspects;
  size_t suspect_count, suspect_capacity;

  struct {
    bool is_running; /* the running nest has no barrier */
    int side;        /* which planes it uses */
    check_span last; /* the one that has just ended, if any */
    int follower;    /* the team-level statement that followed that, or 0 */
  } unfenced;
} check_run;

static inline check_run *pnt_check_run_of(pnt_checker *checker) { return (check_run *)checker; }
static inline check_object *pnt_check_object_of(const check_run *run, pnt_tagged pointer) {
  return &run->objects[pnt_tag_of(pointer)];
}
static inline bool pnt_span_holds(check_span span, check_stamp stamp) { return stamp - span.first < span.length; }
static inline const pnt_site *pnt_stamp_site(const check_run *run, check_stamp stamp) {
  return &run->sites[stamp % CHECK_UNSET];
}
static inline bool pnt_actions_conflict(pnt_action a, pnt_action b) { return a != b || a == PNT_ACTION_WRITE; }
/* Whether all threads of a team see the same object. */
static inline bool pnt_origin_is_common(const pnt_origin *origin) {
  return origin->kind == PNT_ORIGIN_BUFFER || origin->kind == PNT_ORIGIN_SHARED || origin->kind == PNT_ORIGIN_EXTERN ||
         origin->kind == PNT_ORIGIN_TEAM_BLOCK;
}

/* memory.c */
/* Zeroed memory that costs nothing until it is touched. */
void *pnt_check_map_pages(check_run *run, size_t bytes);
void pnt_check_unmap_pages(void *pages, size_t bytes);
/* Makes room for one more item in a malloc'ed array. */
void *pnt_check_grow(check_run *run, void *items, size_t count, size_t *capacity, size_t size);
check_memory *pnt_memory_over(check_run *run, uint64_t start, uint64_t bytes);
check_memory *pnt_memory_create(check_run *run, int64_t bytes, int align);
check_stamp *pnt_memory_plane(check_run *run, check_memory *memory, int plane);
void pnt_memory_refine(check_run *run, check_memory *memory, int shift);
static inline size_t pnt_memory_granules(const check_memory *memory) { return (memory->bytes >> memory->shift) + 1; }
void pnt_memories_free(check_run *run);

/* history.c */
void pnt_check_tick(check_run *run, check_step step);
check_actor pnt_check_actor_at(const check_run *run, check_stamp stamp);
void pnt_actor_thread(const check_actor *actor, int64_t thread[3]);
bool pnt_actors_share_thread(const check_actor *a, const check_actor *b);

/* objects.c */
void pnt_objects_start(check_run *run);
/* The tagged pointer for an address in or near one of the job's buffers. */
pnt_tagged pnt_objects_in_buffer(check_run *run, int buffer, uint64_t address);
void pnt_objects_enter_team(check_run *run);
void pnt_objects_enter_thread(check_run *run);
const int64_t *pnt_origin_extents(const check_run *run, const pnt_origin *origin);

/* accesses.c */
void pnt_accesses_start(check_run *run);
/* Reports the unset reads of a nest that were no races. */
void pnt_accesses_settle(check_run *run);

/* unfenced.c */
void pnt_unfenced_fork(check_run *run, bool has_barrier);
void pnt_unfenced_join(check_run *run);
/* Notes an access to a granule, and gives one of the last nest that races with it for want of a barrier, or 0. */
check_stamp pnt_unfenced_touch(check_run *run, const check_object *object, size_t granule, check_stamp stamp);

/* findings.c. `stamp` is the bad access's own. */
void pnt_report_race(check_run *run, check_stamp stamp, pnt_tagged pointer, check_stamp earlier, bool is_same_value);
void pnt_report_unset(check_run *run, check_stamp stamp, pnt_tagged pointer);
/* An access that cannot be made; the object says why. */
void pnt_report_refused(check_run *run, check_stamp stamp, pnt_tagged pointer);
void pnt_report_subscript(check_run *run, check_stamp stamp, pnt_tagged array, int64_t index, int64_t extent);
void pnt_report_division(check_run *run, check_stamp stamp);

#endif
