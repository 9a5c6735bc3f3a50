/* Reads, writes and atomics: whether each can be made, whether it races, and whether it reads what was never set.
 *
 * Nearly every access is good, and covers one granule that needs one stamp. That is tested first, in a few comparisons;
 * anything else goes the general way, which makes all the tests again. */
#include "device/check/run.h"

#include <string.h>

enum { MAX_SUSPECTS = 1 << 16 };

static inline void *address_of(pnt_tagged pointer) {
  return (void *)pnt_untagged(pointer); /* NOLINT(performance-no-int-to-ptr): a pointer has been a number */
}

static inline bool fits(const pnt_object *object, const pnt_site *site, pnt_tagged pointer) {
  uint64_t offset = pointer - object->start;
  return offset < object->bytes && object->bytes - offset >= site->bytes && !(pointer & site->align_mask);
}

static bool is_set(const check_run *run, const pnt_object *object, size_t granule) {
  if (object->is_buffer) return true;
  pnt_stamp cell = pnt_shadow_cell(run, object->memory, granule);
  return cell >= object->born && !(cell & PNT_STAMP_UNSET);
}

/* ---- Unset memory ---- */

/* A thread that reads what its neighbour has yet to write has a race, and that is all. Only a barrier can tell. */
static void suspect(check_run *run, const pnt_object *object, pnt_stamp stamp, pnt_tagged pointer) {
  if (run->actor.thread < 0 || !object->is_common || run->suspect_count == MAX_SUSPECTS) {
    pnt_report_unset(run, stamp, pointer);
    return;
  }
  run->suspects = pnt_check_grow(run, run->suspects, run->suspect_count, &run->suspect_capacity, sizeof *run->suspects);
  run->suspects[run->suspect_count++] = (check_suspect){stamp, pointer};
}

/* A read's stamp outlasts a later write only if they race. */
static bool was_a_race(const check_run *run, check_suspect suspected) {
  const check_memory *memory = pnt_check_object_of(run, suspected.pointer)->memory;
  check_stamps stamps;
  pnt_shadow_load(run, memory, pnt_memory_granule(memory, suspected.pointer), &stamps);
  pnt_stamp first_read = UINT64_MAX, last_write = 0;
  for (int i = 0; i < stamps.count; ++i) {
    pnt_stamp action = pnt_stamp_action(stamps.items[i]), time = stamps.items[i] / CHECK_TICK;
    if (action == PNT_STAMP_READ && time < first_read) first_read = time;
    if (action == PNT_STAMP_WRITE && time > last_write) last_write = time;
  }
  return last_write > first_read && last_write > suspected.stamp / CHECK_TICK;
}

void pnt_accesses_settle(check_run *run) {
  for (size_t i = 0; i < run->suspect_count; ++i)
    if (!was_a_race(run, run->suspects[i])) pnt_report_unset(run, run->suspects[i].stamp, run->suspects[i].pointer);
  run->suspect_count = 0;
}

/* ---- One cell ---- */

typedef enum verdict { UNDECIDED, KEEP, REPLACE } verdict;

/* The cases of races.c that a cell decides by itself, and in which the access is good. */
__attribute__((always_inline)) static inline verdict judge(check_run *run, const pnt_object *object,
                                                           const pnt_stamp *cell, pnt_stamp action) {
  pnt_stamp old = *cell, kind = old & (PNT_STAMP_ACTION | PNT_STAMP_MORE);
  bool writes = action == PNT_STAMP_WRITE;
  if (old < object->born)
    return (writes || object->is_buffer) && (old || pnt_shadow_claim(run, object->memory, cell)) ? REPLACE : UNDECIDED;
  if (!writes && old & PNT_STAMP_UNSET) return UNDECIDED;
  if (!writes && pnt_cell_covers(&run->calls, old, action)) return KEEP;
  if (old >= run->calls.own) {
    if (writes) return old & PNT_STAMP_MORE ? UNDECIDED : REPLACE;
    return kind == action || kind == PNT_STAMP_WRITE ? KEEP : UNDECIDED;
  }
  if (old < run->team_began) return !writes && kind == action ? KEEP : UNDECIDED;
  if (old >= pnt_object_open(run, object)) {
    bool covers = !writes && pnt_stamp_action(old) == action && old & PNT_STAMP_COVERS;
    return covers && run->actor.lane >= 0 && pnt_span_holds(run->threads, old) ? KEEP : UNDECIDED;
  }
  if (!object->is_buffer) return REPLACE;
  return !(old & PNT_STAMP_MORE) && (writes || kind == action || run->is_last_team) ? REPLACE : UNDECIDED;
}

__attribute__((always_inline)) static inline bool stamp_cell(check_run *run, const pnt_object *object, pnt_stamp *cell,
                                                             pnt_stamp action, int site) {
  verdict found = run->awaits_follower ? UNDECIDED : judge(run, object, cell, action);
  if (found == REPLACE) *cell = run->calls.now | run->covers | action | (pnt_stamp)site;
  return found != UNDECIDED;
}

/* ---- The general way ---- */

/* Gives a pointer through which the access can be made, or reports it and gives 0. */
static pnt_tagged admit(check_run *run, int number, pnt_tagged pointer) {
  const pnt_site *site = &run->sites[number];
  if (pnt_tag_of(pointer) == CHECK_SKIP_TAG || site->bytes == 0) return 0;
  check_stray stray = {0};
  pointer = pnt_widen(run, pointer, &stray);
  if (stray.site) {
    pnt_report_subscript(run, run->calls.now | (pnt_stamp)number, &stray);
    return 0;
  }
  const pnt_object *object = pnt_check_object_of(run, pointer);
  if (!fits(object, site, pointer) && (pnt_tag_of(pointer) == 0 || object->is_adopted)) {
    pnt_tagged found = run->calls.adopt(&run->calls, pnt_untagged(pointer));
    const pnt_object *other = pnt_check_object_of(run, found);
    if (other->origin && (!object->is_adopted || other->is_buffer)) pointer = found;
    object = pnt_check_object_of(run, pointer);
  }
  if (fits(object, site, pointer) && (site->action == PNT_ACTION_READ || object->origin->kind != PNT_ORIGIN_CONSTANT))
    return pointer;
  pnt_report_refused(run, run->calls.now | (pnt_stamp)number, pointer);
  return 0;
}

/* A @nobarrier nest is unordered with the first team-level statement after it that touches the team's memory. */
static void note_follower(check_run *run, const pnt_site *site) {
  if (!run->follower) run->follower = site->statement;
  if (run->follower == site->statement) return;
  run->awaits_follower = false;
  run->open = run->nest_began;
}

/* Checks and stamps an admitted access, before it is made. `value` is what a write will store. Gives whether it reads a
 * struct that is set only in part. */
static bool watch(check_run *run, int number, pnt_tagged pointer, const void *value) {
  const pnt_site *site = &run->sites[number];
  const pnt_object *object = pnt_check_object_of(run, pointer);
  check_memory *memory = object->memory;
  if (!memory) return false;
  if (run->awaits_follower && object->is_common) note_follower(run, site);
  pnt_shadow_fit(run, memory, pointer | site->bytes);
  pnt_stamp stamp = run->calls.now | (pnt_stamp)site->action << PNT_SITE_BITS | (pnt_stamp)number, rival = 0;
  bool needs_value = site->action != PNT_ACTION_WRITE && !site->is_blind;
  size_t first = pnt_memory_granule(memory, pointer), count = site->bytes >> memory->shift, unset = 0;
  for (size_t granule = first; granule < first + count; ++granule) {
    if (stamp_cell(run, object, &memory->cells[granule], pnt_stamp_action(stamp), number)) continue;
    unset += needs_value && !is_set(run, object, granule);
    pnt_stamp earlier = pnt_races_add(run, object, granule, stamp);
    if (!rival) rival = earlier;
  }
  if (rival) {
    bool is_same =
        value && pnt_stamp_action(rival) == PNT_STAMP_WRITE && memcmp(value, address_of(pointer), site->bytes) == 0;
    pnt_report_race(run, stamp, pointer, rival, is_same);
  }
  if (unset == count || (unset > 0 && !site->is_whole)) suspect(run, object, stamp, pointer);
  return site->is_whole && unset > 0 && unset < count;
}

__attribute__((noinline)) static void *load_generally(check_run *run, int number, pnt_tagged pointer) {
  pointer = admit(run, number, pointer);
  if (!pointer) return memset(run->zeros, 0, run->sites[number].bytes);
  watch(run, number, pointer, NULL);
  return address_of(pointer);
}

/* A buffer outlives the launch and its tags, so pointers are stored there as plain addresses. */
static void store(check_run *run, int number, pnt_tagged to, const void *value) {
  const pnt_site *site = &run->sites[number];
  watch(run, number, to, value);
  char *address = memmove(address_of(to), value, site->bytes);
  for (int i = 0; i < site->pointers.count && pnt_check_object_of(run, to)->is_buffer; ++i) {
    pnt_tagged stored = 0;
    memcpy(&stored, address + site->pointers.items[i], sizeof stored);
    if (pnt_check_object_of(run, pnt_widen(run, stored, NULL))->origin) stored = pnt_untagged(stored);
    memcpy(address + site->pointers.items[i], &stored, sizeof stored);
  }
}

__attribute__((noinline)) static void store_generally(check_run *run, int number, pnt_tagged to, const void *value) {
  to = admit(run, number, to);
  if (to) store(run, number, to, value);
}

/* What was unset in a struct is unset in its copy. */
static void pass_on_unset(check_run *run, pnt_tagged to, pnt_tagged from, uint64_t bytes) {
  const pnt_object *target = pnt_check_object_of(run, to), *source = pnt_check_object_of(run, from);
  check_memory *memory = target->memory;
  if (!memory || target->is_buffer) return;
  pnt_shadow_fit(run, memory, 1U << source->memory->shift);
  for (uint64_t at = 0; at < bytes; at += 1U << memory->shift) {
    if (is_set(run, source, pnt_memory_granule(source->memory, from + at))) continue;
    check_stamps stamps;
    pnt_shadow_load(run, memory, pnt_memory_granule(memory, to + at), &stamps);
    stamps.items[0] |= PNT_STAMP_UNSET;
    pnt_shadow_store(run, memory, pnt_memory_granule(memory, to + at), &stamps);
  }
}

static void check_copy(pnt_checker *checker, int to_site, pnt_tagged to, int from_site, pnt_tagged from) {
  check_run *run = pnt_check_run_of(checker);
  uint64_t bytes = run->sites[from_site].bytes;
  from = admit(run, from_site, from);
  bool is_partial = from && watch(run, from_site, from, NULL);
  to = admit(run, to_site, to);
  if (!to) return;
  store(run, to_site, to, from ? address_of(from) : memset(run->zeros, 0, bytes));
  if (is_partial) pass_on_unset(run, to, from, bytes);
}

/* ---- The short way ---- */

/* Stamps an access if it is plainly good. */
__attribute__((always_inline)) static inline bool pass(check_run *run, int number, pnt_tagged pointer,
                                                       pnt_stamp action) {
  const pnt_site *site = &run->sites[number];
  const pnt_object *object = &run->calls.objects[pointer >> PNT_TAG_SHIFT];
  if (!fits(object, site, pointer)) return false;
  if (!object->memory) return action == PNT_STAMP_READ || object->origin->kind != PNT_ORIGIN_CONSTANT;
  if (site->bytes != object->granule || pointer & (site->bytes - 1)) return false;
  pnt_stamp *cell = object->cells + ((pointer - object->start) >> __builtin_ctzl(site->bytes));
  return stamp_cell(run, object, cell, action, number);
}

static void *check_read(pnt_checker *checker, int site, pnt_tagged from) {
  check_run *run = pnt_check_run_of(checker);
  return pass(run, site, from, PNT_STAMP_READ) ? address_of(from) : load_generally(run, site, from);
}

static void *check_atomic(pnt_checker *checker, int site, pnt_tagged at) {
  check_run *run = pnt_check_run_of(checker);
  return pass(run, site, at, PNT_STAMP_ATOMIC) ? address_of(at) : load_generally(run, site, at);
}

static void check_write(pnt_checker *checker, int number, pnt_tagged to, const void *value) {
  check_run *run = pnt_check_run_of(checker);
  const pnt_site *site = &run->sites[number];
  if (site->pointers.count || !pass(run, number, to, PNT_STAMP_WRITE)) store_generally(run, number, to, value);
  else if (site->bytes == sizeof(uint32_t)) memcpy(address_of(to), value, sizeof(uint32_t));
  else if (site->bytes == sizeof(uint64_t)) memcpy(address_of(to), value, sizeof(uint64_t));
  else memcpy(address_of(to), value, site->bytes);
}

/* ---- The rest ---- */

static pnt_tagged stray(pnt_checker *checker, int site, pnt_tagged array, long index, long extent) {
  check_run *run = pnt_check_run_of(checker);
  if (pnt_tag_of(array) != CHECK_SKIP_TAG)
    pnt_report_subscript(run, checker->now | (pnt_stamp)site,
                         &(check_stray){&run->sites[site], array, index, extent, 0});
  return pnt_with_tag(CHECK_SKIP_TAG, 0);
}

void pnt_accesses_start(check_run *run) {
  const pnt_check_map *map = run->job->map;
  uint64_t bytes = 0, align_mask = 0;
  for (int i = 0; i < map->sites.count; ++i) {
    bytes = map->sites.items[i].bytes > bytes ? map->sites.items[i].bytes : bytes;
    align_mask |= map->sites.items[i].align_mask;
  }
  run->sites = map->sites.items;
  run->zeros = address_of(pnt_memory_create(run, (int64_t)bytes, (int)align_mask + 1)->base);
  run->calls.read = check_read;
  run->calls.atomic = check_atomic;
  run->calls.write = check_write;
  run->calls.copy = check_copy;
  run->calls.stray = stray;
}
