/* Reads, writes and atomics: whether each can be made, whether it races, and whether it reads what was never set.
 *
 * Nearly every access is good, and covers one granule that has its planes. That is tested first, in a few comparisons;
 * anything else goes the general way, which makes all the tests again. */
#include "device/check/run.h"

#include <string.h>

enum { MAX_SUSPECTS = 1 << 20 };

static inline void *address_of(pnt_tagged pointer) {
  return (void *)pnt_untagged(pointer); /* NOLINT(performance-no-int-to-ptr): a pointer has been a number */
}

static inline bool fits(const check_object *object, const pnt_site *site, pnt_tagged pointer) {
  uint64_t offset = pointer - object->start;
  return offset < object->bytes && object->bytes - offset >= site->bytes && !(pointer & site->align_mask);
}

static inline bool is_unordered(const check_run *run, const check_object *object, check_stamp stamp) {
  return stamp >= object->born &&
         (stamp < run->team_began || pnt_span_holds(run->threads, stamp) || pnt_span_holds(run->lanes, stamp));
}

static inline check_stamp stamp_at(const check_memory *memory, pnt_action action, size_t granule) {
  return memory->planes[action] ? memory->planes[action][granule] : 0;
}

static inline bool is_set(const check_object *object, size_t granule) {
  check_stamp write = stamp_at(object->memory, PNT_ACTION_WRITE, granule);
  return (write >= object->born && !(write & CHECK_UNSET)) ||
         stamp_at(object->memory, PNT_ACTION_ATOMIC, granule) >= object->born;
}

static inline size_t granule_of(const check_memory *memory, pnt_tagged pointer) {
  return (pnt_untagged(pointer) - memory->base) >> memory->shift;
}

/* An earlier access to the granule that races with this one, or 0. */
static inline check_stamp find_rival(const check_run *run, const check_object *object, size_t granule,
                                     pnt_action action) {
  check_stamp write = stamp_at(object->memory, PNT_ACTION_WRITE, granule);
  if (is_unordered(run, object, write)) return write;
  check_stamp atomic = action == PNT_ACTION_ATOMIC ? 0 : stamp_at(object->memory, PNT_ACTION_ATOMIC, granule);
  if (atomic && is_unordered(run, object, atomic)) return atomic;
  check_stamp read = action == PNT_ACTION_READ ? 0 : stamp_at(object->memory, PNT_ACTION_READ, granule);
  return read && is_unordered(run, object, read) ? read : 0;
}

/* ---- Unset memory ---- */

/* A thread that reads what its neighbour has yet to write has a race, and that is all. Only the nest's end can tell. */
static void suspect(check_run *run, const check_object *object, check_stamp stamp, pnt_tagged pointer) {
  if (run->actor.thread < 0 || !pnt_origin_is_common(object->origin) || run->suspect_count == MAX_SUSPECTS) {
    pnt_report_unset(run, stamp, pointer);
    return;
  }
  run->suspects = pnt_check_grow(run, run->suspects, run->suspect_count, &run->suspect_capacity, sizeof *run->suspects);
  run->suspects[run->suspect_count++] = (check_suspect){stamp, pointer};
}

static bool was_a_race(const check_run *run, check_suspect read) {
  const check_object *object = pnt_check_object_of(run, read.pointer);
  check_stamp write = stamp_at(object->memory, PNT_ACTION_WRITE, granule_of(object->memory, read.pointer));
  if (write < object->born || write / CHECK_TICK <= read.stamp / CHECK_TICK) return false;
  check_actor reader = pnt_check_actor_at(run, read.stamp), writer = pnt_check_actor_at(run, write);
  return reader.thread != writer.thread || (reader.lane >= 0 && writer.lane > reader.lane);
}

void pnt_accesses_settle(check_run *run) {
  for (size_t i = 0; i < run->suspect_count; ++i)
    if (!was_a_race(run, run->suspects[i])) pnt_report_unset(run, run->suspects[i].stamp, run->suspects[i].pointer);
  run->suspect_count = 0;
}

/* ---- The general way ---- */

/* Gives a pointer through which the access can be made, or reports it and gives 0. */
static pnt_tagged admit(check_run *run, int number, pnt_tagged pointer) {
  const pnt_site *site = &run->sites[number];
  if (pnt_tag_of(pointer) == CHECK_SKIP_TAG || site->bytes == 0) return 0;
  const check_object *object = pnt_check_object_of(run, pointer);
  if (!fits(object, site, pointer) && (pnt_tag_of(pointer) == 0 || object->is_adopted)) {
    pnt_tagged found = run->calls.adopt(&run->calls, pnt_untagged(pointer));
    const pnt_origin *origin = pnt_check_object_of(run, found)->origin;
    if (origin && (!object->is_adopted || origin->kind == PNT_ORIGIN_BUFFER)) pointer = found;
    object = pnt_check_object_of(run, pointer);
  }
  if (fits(object, site, pointer) && (site->action == PNT_ACTION_READ || object->origin->kind != PNT_ORIGIN_CONSTANT))
    return pointer;
  pnt_report_refused(run, run->now | (check_stamp)number, pointer);
  return 0;
}

static void refine(check_run *run, check_memory *memory, uint64_t boundaries) {
  int shift = __builtin_ctzl(boundaries);
  if (shift < memory->shift) pnt_memory_refine(run, memory, shift);
}

/* Checks and stamps an admitted access, before it is made. `value` is what a write will store. Gives whether it reads a
 * struct that is set only in part. */
static bool watch(check_run *run, int number, pnt_tagged pointer, const void *value) {
  const pnt_site *site = &run->sites[number];
  const check_object *object = pnt_check_object_of(run, pointer);
  check_memory *memory = object->memory;
  if (!memory) return false;
  refine(run, memory, pointer | site->bytes);
  check_stamp *stamps = pnt_memory_plane(run, memory, (int)site->action);
  check_stamp stamp = run->now | (check_stamp)number, rival = 0;
  bool needs_value = object->starts_unset && site->action != PNT_ACTION_WRITE && !site->is_blind;
  size_t first = granule_of(memory, pointer), count = site->bytes >> memory->shift, unset = 0;
  for (size_t granule = first; granule < first + count; ++granule) {
    check_stamp earlier = find_rival(run, object, granule, site->action);
    check_stamp unfenced = run->minds_fences ? pnt_unfenced_touch(run, object, granule, stamp) : 0;
    if (!rival) rival = earlier ? earlier : unfenced;
    unset += needs_value && !is_set(object, granule);
    stamps[granule] = is_unordered(run, object, stamps[granule]) ? stamps[granule] & ~CHECK_UNSET : stamp;
  }
  if (rival) {
    bool is_same = value && pnt_stamp_site(run, rival)->action == PNT_ACTION_WRITE &&
                   memcmp(value, address_of(pointer), site->bytes) == 0;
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
  for (int i = 0; i < site->pointers.count && pnt_check_object_of(run, to)->origin->kind == PNT_ORIGIN_BUFFER; ++i) {
    pnt_tagged stored = 0;
    memcpy(&stored, address + site->pointers.items[i], sizeof stored);
    if (pnt_check_object_of(run, stored)->origin) stored = pnt_untagged(stored);
    memcpy(address + site->pointers.items[i], &stored, sizeof stored);
  }
}

__attribute__((noinline)) static void store_generally(check_run *run, int number, pnt_tagged to, const void *value) {
  to = admit(run, number, to);
  if (to) store(run, number, to, value);
}

/* What was unset in a struct is unset in its copy. */
static void pass_on_unset(check_run *run, pnt_tagged to, pnt_tagged from, uint64_t bytes) {
  const check_object *target = pnt_check_object_of(run, to), *source = pnt_check_object_of(run, from);
  if (!target->starts_unset) return;
  check_memory *memory = target->memory;
  refine(run, memory, 1U << source->memory->shift);
  for (uint64_t at = 0; at < bytes; at += 1U << memory->shift)
    if (!is_set(source, granule_of(source->memory, from + at)))
      memory->planes[PNT_ACTION_WRITE][granule_of(memory, to + at)] |= CHECK_UNSET;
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
                                                       pnt_action action) {
  const pnt_site *site = &run->sites[number];
  const check_object *object = pnt_check_object_of(run, pointer);
  if (!fits(object, site, pointer)) return false;
  const check_memory *memory = object->memory;
  if (!memory) return action == PNT_ACTION_READ;
  check_stamp *stamps = memory->planes[action];
  if (!stamps || site->bytes != 1U << memory->shift || site->bytes != site->align_mask + 1 || run->minds_fences)
    return false;
  size_t granule = granule_of(memory, pointer);
  if (find_rival(run, object, granule, action)) return false;
  if (action != PNT_ACTION_WRITE && object->starts_unset && !is_set(object, granule)) return false;
  if (action == PNT_ACTION_WRITE || !is_unordered(run, object, stamps[granule]))
    stamps[granule] = run->now | (check_stamp)number;
  return true;
}

static void *check_read(pnt_checker *checker, int site, pnt_tagged from) {
  check_run *run = pnt_check_run_of(checker);
  return pass(run, site, from, PNT_ACTION_READ) ? address_of(from) : load_generally(run, site, from);
}

static void *check_atomic(pnt_checker *checker, int site, pnt_tagged at) {
  check_run *run = pnt_check_run_of(checker);
  return pass(run, site, at, PNT_ACTION_ATOMIC) ? address_of(at) : load_generally(run, site, at);
}

static void check_write(pnt_checker *checker, int number, pnt_tagged to, const void *value) {
  check_run *run = pnt_check_run_of(checker);
  const pnt_site *site = &run->sites[number];
  if (site->pointers.count || !pass(run, number, to, PNT_ACTION_WRITE)) store_generally(run, number, to, value);
  else if (site->bytes == sizeof(uint32_t)) memcpy(address_of(to), value, sizeof(uint32_t));
  else if (site->bytes == sizeof(uint64_t)) memcpy(address_of(to), value, sizeof(uint64_t));
  else memcpy(address_of(to), value, site->bytes);
}

/* ---- The rest ---- */

static pnt_tagged stray(pnt_checker *checker, int site, pnt_tagged array, long index, long extent) {
  check_run *run = pnt_check_run_of(checker);
  if (pnt_tag_of(array) != CHECK_SKIP_TAG)
    pnt_report_subscript(run, run->now | (check_stamp)site, array, index, extent);
  return (pnt_tagged)CHECK_SKIP_TAG << PNT_TAG_SHIFT;
}

static void divided_by_zero(pnt_checker *checker, int site) {
  check_run *run = pnt_check_run_of(checker);
  pnt_report_division(run, run->now | (check_stamp)site);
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
  run->calls.divided_by_zero = divided_by_zero;
}
