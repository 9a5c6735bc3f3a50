/* The state of one checked launch, and what the checker's files offer each other.
 *
 * Teams, threads and lanes run in order, and a clock ticks whenever another one starts. So the accesses that are
 * unordered with the running one fill ranges of the clock: the earlier teams, the earlier threads of this nest, the
 * earlier lanes of this loop and, where a barrier is missing, other threads' share of the nests before. For each
 * granule of memory the shadow keeps enough *stamps*, each a time and a site, to find every later access that races
 * with any earlier one. Usually one is enough; races.c says why.
 *
 * Nothing is ever cleared: stamps older than an object's birth belong to what lay there before. */
#ifndef PNT_DEVICE_CHECK_RUN_H
#define PNT_DEVICE_CHECK_RUN_H

#include "device/check/check.h"
#include "device/check/table.h"

#define CHECK_TICK ((pnt_stamp)PNT_STAMP_TICK)
#define CHECK_CELL_FLAGS ((pnt_stamp)(PNT_STAMP_UNSET | PNT_STAMP_COVERS | PNT_STAMP_MORE))

enum {
  CHECK_WIDEST_WARP = 64,
  /* Of a granule: for each action, one for every lane of a warp and a few besides. */
  CHECK_MOST_STAMPS = 3 * (CHECK_WIDEST_WARP + 8),
  CHECK_PAGE_CELLS = 4096,
  CHECK_DENSE = UINT16_MAX,
  CHECK_TAGS = 1 << (64 - PNT_TAG_SHIFT),
  CHECK_SKIP_TAG = 1,
  CHECK_NARROW_TAGS = 2048,
  CHECK_FIRST_NARROW_TAG = CHECK_TAGS - CHECK_NARROW_TAGS
};

/* A range of addresses with its shadow. Objects that overlap lie in one. */
typedef struct check_memory {
  uint64_t base, bytes;
  int shift;         /* a granule has 1 << shift bytes: as many as no access has split */
  pnt_stamp *cells;  /* one for each granule; made at the first access */
  uint16_t *pages;   /* for each CHECK_PAGE_CELLS: CHECK_DENSE, or how many are in the table. NULL if there is one */
  pnt_stamp emptied; /* when an object in it last ended */
  void *storage;     /* if the checker owns the bytes */
  size_t storage_bytes;
  struct check_memory *next;
} check_memory;

typedef enum check_state { CHECK_NO_OBJECT, CHECK_LIVE, CHECK_NULL, CHECK_ENDED } check_state;

/* Who runs. */
typedef struct check_actor {
  int64_t team;
  int64_t thread, lane; /* -1 outside a nest, or outside a @vector loop */
  int64_t count[2];     /* of the nest's first two axes */
  int64_t depth;
} check_actor;

/* How the actor differs from that of the tick before. */
typedef enum check_step { CHECK_SAME, CHECK_NEXT_THREAD, CHECK_NEXT_LANE, CHECK_OTHER, CHECK_REPEAT } check_step;

/* Ticks from `first` on that all take one step, or teams that each repeat the `period` ticks before `first`. */
typedef struct check_stretch {
  pnt_stamp first;
  union {
    check_actor actor;
    pnt_stamp period;
  };
  check_step step;
  bool is_needed;
} check_stretch;

/* A team's part of the history. It has no entries if it is not known. */
typedef struct check_course {
  size_t entry, count;
  pnt_stamp ticks;
} check_course;

/* The `length` ticks from `first`. */
typedef struct check_span {
  pnt_stamp first, length;
} check_span;

/* The storage of one declaration, which all its objects use in turn. */
typedef struct check_home {
  check_memory *memory;
  uint64_t bytes, stride; /* of one copy, and from one to the next */
  int tag;                /* of its live object, or 0 */
} check_home;

/* A read of unset memory that may yet turn out to be a race. */
typedef struct check_suspect {
  pnt_stamp stamp;
  pnt_tagged pointer;
} check_suspect;

/* A subscript that is outside its extent. */
typedef struct check_stray {
  const pnt_site *site;
  pnt_tagged array;
  int64_t index, extent, stride;
} check_stray;

typedef struct check_run {
  pnt_checker calls; /* first, so that a call can find the rest */
  const pnt_site *sites;
  pnt_stamp covers;    /* PNT_STAMP_COVERS in a nest where one thread's stamp covers the rest, else 0 */
  bool covers_by_warp; /* that flag holds only for the running warp */
  pnt_stamp warp_began;
  pnt_stamp team_began;
  pnt_stamp nest_began;      /* or the stretch of team-level code */
  pnt_stamp open;            /* the same; but where a barrier is missing, when the nests that lack it began */
  check_span threads, lanes; /* those before the running one */
  bool lacks_barrier;        /* the running nest does */
  bool is_unfenced;          /* the last one that ended did */
  bool is_last_team;
  bool awaits_follower; /* team-level code runs after a @nobarrier nest */
  int follower;         /* the statement that is unordered with that nest, or 0 if none has come */

  pnt_ctx ctx; /* its way out, and its small allocations */
  const pnt_check_job *job;
  check_actor actor;
  int64_t place[3]; /* the running thread's indices */
  int64_t team_count;
  char *zeros; /* what a bad read gets */

  check_stretch *history;
  size_t history_count, history_capacity, history_limit, history_guess;
  check_course course, model; /* of the running team, and of the last one that has entries */
  pnt_stamp next_look;        /* at the time of day */
  int64_t look_ticks, last_look, next_progress;

  check_memory *memories, *arenas[2];
  check_table table;
  int64_t credit;       /* the bytes that the shadow may take without need */
  uint64_t *team_piles; /* the keys of the piles in buffers that this team has touched */
  size_t team_pile_count, team_pile_capacity;

  check_memory **buffer_memories; /* for each of the job's buffers, as are the tags */
  int *buffer_tags;
  check_home *homes; /* for each origin */
  PNT_LIST(int) exclusives;
  int *live, live_count; /* the tags of declarations and allocations, shallowest first */
  int extern_tag;
  int tags_used, first_free, last_free, free_count;
  struct check_narrowing *narrowings;

  check_suspect *suspects;
  size_t suspect_count, suspect_capacity;
  struct check_warps *warps;
} check_run;

static inline check_run *pnt_check_run_of(pnt_checker *checker) { return (check_run *)checker; }
static inline pnt_object *pnt_check_object_of(const check_run *run, pnt_tagged pointer) {
  return &run->calls.objects[pnt_tag_of(pointer)];
}
static inline pnt_tagged pnt_with_tag(uint64_t tag, uint64_t address) { return (tag << PNT_TAG_SHIFT) + address; }
static inline int64_t pnt_floor_divide(int64_t a, int64_t b) { return a / b - (a % b < 0); }
static inline bool pnt_span_holds(check_span span, pnt_stamp stamp) { return stamp - span.first < span.length; }
static inline const pnt_site *pnt_stamp_site(const check_run *run, pnt_stamp stamp) {
  return &run->sites[stamp % (1U << PNT_SITE_BITS)];
}
static inline pnt_stamp pnt_stamp_action(pnt_stamp stamp) { return stamp & PNT_STAMP_ACTION; }
/* The stamps of an object from this time on, and those of earlier teams, may be unordered with the running access. */
static inline pnt_stamp pnt_object_open(const check_run *run, const pnt_object *object) {
  return object->is_common ? run->open : run->nest_began;
}

/* memory.c */
/* Zeroed memory that costs nothing until it is touched. */
void *pnt_check_map_pages(check_run *run, size_t bytes);
void pnt_check_unmap_pages(void *pages, size_t bytes);
/* Says that a part of such memory is about to be written, or that it will not be read again. */
void pnt_check_advise(void *pages, size_t bytes, size_t offset, size_t length, bool is_wanted);
void *pnt_check_resize(check_run *run, void *block, size_t bytes);
/* Makes room for one more item in a malloc'ed array. */
void *pnt_check_grow(check_run *run, void *items, size_t count, size_t *capacity, size_t size);
check_memory *pnt_memory_over(check_run *run, uint64_t start, uint64_t bytes);
check_memory *pnt_memory_create(check_run *run, int64_t bytes, int align);
static inline size_t pnt_memory_granule(const check_memory *memory, pnt_tagged pointer) {
  return (pnt_untagged(pointer) - memory->base) >> memory->shift;
}
void pnt_memories_free(check_run *run);

/* shadow.c */
/* The stamps of a granule; the first is its cell. */
typedef struct check_stamps {
  int count;
  pnt_stamp items[CHECK_MOST_STAMPS];
} check_stamps;

void pnt_shadow_start(check_run *run);
/* Readies a memory for an access whose address and size, or'ed together, are `boundaries`. */
void pnt_shadow_fit(check_run *run, check_memory *memory, uint64_t boundaries);
pnt_stamp pnt_shadow_cell(const check_run *run, const check_memory *memory, size_t granule);
void pnt_shadow_load(const check_run *run, const check_memory *memory, size_t granule, check_stamps *stamps);
void pnt_shadow_store(check_run *run, check_memory *memory, size_t granule, const check_stamps *stamps);
/* Whether one of `cells` that is zero means no stamp, and may be written. The caller then writes it. */
static inline bool pnt_shadow_claim(check_run *run, const check_memory *memory, const pnt_stamp *cell) {
  if (!memory->pages) return true;
  if (memory->pages[(size_t)(cell - memory->cells) / CHECK_PAGE_CELLS] != CHECK_DENSE) return false;
  run->credit += (int64_t)9 << memory->shift;
  return true;
}
/* Drops the stamps in buffers that mattered only to the team that has ended. */
void pnt_shadow_end_team(check_run *run);
/* Calls `visit` on every stamp, and gives the number of places looked at. */
size_t pnt_shadow_visit(check_run *run, void (*visit)(check_run *run, pnt_stamp stamp));
void pnt_shadow_free(check_run *run);

/* races.c */
/* Adds an access to a granule's stamps. Gives an earlier one that races with it, or 0. */
pnt_stamp pnt_races_add(check_run *run, const pnt_object *object, size_t granule, pnt_stamp stamp);

/* warps.c */
void pnt_warps_sync(pnt_checker *checker, unsigned long mask);
/* Takes account of the running nest's syncs, at its end. */
void pnt_warps_join(check_run *run);
/* All threads of the running warp are ordered after what any of them did before this time. */
pnt_stamp pnt_warps_met(const check_run *run);
/* Whether syncs order the running thread after what another thread did at that time. */
bool pnt_warps_order(const check_run *run, int64_t thread, pnt_stamp time);

/* history.c */
void pnt_check_tick(check_run *run, check_step step);
/* The first tick of a team. */
void pnt_check_tick_team(check_run *run);
check_actor pnt_check_actor_at(check_run *run, pnt_stamp stamp);
void pnt_actor_thread(const check_actor *actor, int64_t thread[3]);

/* objects.c */
void pnt_objects_start(check_run *run);
/* The tagged pointer for an address in or near one of the job's buffers. */
pnt_tagged pnt_objects_in_buffer(check_run *run, int buffer, uint64_t address);
void pnt_objects_enter_team(check_run *run);
void pnt_objects_enter_thread(check_run *run);
/* After the memory has been given new cells. */
void pnt_objects_follow_shadow(check_run *run, const check_memory *memory);
const int64_t *pnt_origin_extents(const check_run *run, const pnt_origin *origin);

/* narrow.c */
pnt_tagged pnt_narrow(pnt_checker *checker, int site, pnt_tagged array, long index, long extent, long stride);
/* The pointer with the tag of its object. If it is on the wrong side of a narrowing and `stray` is given, fills that.
 */
pnt_tagged pnt_widen(const check_run *run, pnt_tagged pointer, check_stray *stray);

/* accesses.c */
void pnt_accesses_start(check_run *run);
/* Reports the unset reads that were no races, once no further access can race with them. */
void pnt_accesses_settle(check_run *run);

/* findings.c. `stamp` is the bad access's own. */
void pnt_report_race(check_run *run, pnt_stamp stamp, pnt_tagged pointer, pnt_stamp earlier, bool is_same_value);
void pnt_report_unset(check_run *run, pnt_stamp stamp, pnt_tagged pointer);
/* An access that cannot be made; the object says why. */
void pnt_report_refused(check_run *run, pnt_stamp stamp, pnt_tagged pointer);
void pnt_report_subscript(check_run *run, pnt_stamp stamp, const check_stray *stray);
void pnt_report_fault(pnt_checker *checker, int site);

#endif
