/* The objects that pointers come from, and their tags.
 *
 * Each declaration has storage of its own, whatever bytes the plan lets it share, and each time that it is reached it
 * makes a new object there. The tag of an object that has ended is used again as late as possible. */
#include "device/check/run.h"

#include "base/checked.h"

#include <stdlib.h>

const int64_t *pnt_origin_extents(const check_run *run, const pnt_origin *origin) {
  return origin->array >= 0 ? run->job->extents[origin->array] : origin->extents;
}

/* ---- Tags ---- */

static int take_tag(check_run *run) {
  if (run->tags_used < CHECK_FIRST_NARROW_TAG) return run->tags_used++;
  if (run->free_count == 0)
    pnt_ctx_fail(&run->ctx, PNT_ERROR_LIMIT, "the checker can follow %d arrays and allocations at once, and no more",
                 CHECK_FIRST_NARROW_TAG - CHECK_SKIP_TAG - 1);
  int tag = run->first_free;
  run->first_free = run->calls.objects[tag].next_free;
  --run->free_count;
  return tag;
}

static void give_tag(check_run *run, int tag) {
  if (run->free_count++ == 0) run->first_free = tag;
  else run->calls.objects[run->last_free].next_free = (unsigned short)tag;
  run->last_free = tag;
}

static void find_cells(pnt_object *object) {
  const check_memory *memory = object->memory;
  if (!memory || !memory->cells) return;
  uint64_t granule = 1U << memory->shift;
  object->granule = (object->start | object->bytes) & (granule - 1) ? 0 : (unsigned char)granule;
  object->cell_count = object->bytes >> memory->shift;
  object->cells = memory->cells + pnt_memory_granule(memory, object->start);
}

void pnt_objects_follow_shadow(check_run *run, const check_memory *memory) {
  for (int tag = 0; tag < run->tags_used; ++tag)
    if (run->calls.objects[tag].memory == memory) find_cells(&run->calls.objects[tag]);
}

static int create(check_run *run, const pnt_origin *origin, uint64_t address, uint64_t bytes, check_memory *memory) {
  int tag = take_tag(run);
  /* The stamps of this tick may be of what lay here before. */
  if (memory && memory->emptied == run->calls.now && run->calls.now) pnt_check_tick(run, CHECK_SAME);
  pnt_origin_kind kind = origin->kind;
  pnt_object *object = &run->calls.objects[tag];
  *object = (pnt_object){.start = pnt_with_tag(tag, address),
                         .bytes = address ? bytes : 0,
                         .memory = origin->is_bounded_only ? NULL : memory,
                         .born = kind == PNT_ORIGIN_BUFFER ? CHECK_TICK : run->calls.now,
                         .origin = origin,
                         .state = address ? CHECK_LIVE : CHECK_NULL,
                         .is_buffer = kind == PNT_ORIGIN_BUFFER,
                         .is_common = kind == PNT_ORIGIN_BUFFER || kind == PNT_ORIGIN_SHARED ||
                                      kind == PNT_ORIGIN_EXTERN || kind == PNT_ORIGIN_TEAM_BLOCK};
  find_cells(object);
  return tag;
}

/* ---- Scopes ---- */

static void enlist(check_run *run, int tag) {
  int at = run->live_count++, depth = run->calls.objects[tag].origin->depth;
  for (; at > 0 && run->calls.objects[run->live[at - 1]].origin->depth > depth; --at) run->live[at] = run->live[at - 1];
  run->live[at] = tag;
}

static void leave(pnt_checker *checker, int depth) {
  check_run *run = pnt_check_run_of(checker);
  for (; run->live_count > 0; --run->live_count) {
    int tag = run->live[run->live_count - 1];
    pnt_object *object = &run->calls.objects[tag];
    if (object->origin->depth <= depth) return;
    if (object->is_common) pnt_accesses_settle(run);
    run->homes[object->origin - run->job->map->origins.items].tag = 0;
    if (object->memory) object->memory->emptied = run->calls.now;
    if (object->state == CHECK_LIVE) object->state = CHECK_ENDED;
    object->bytes = object->cell_count = 0;
    give_tag(run, tag);
  }
}

static int64_t bytes_of(const check_run *run, const pnt_origin *origin) {
  int64_t bytes = origin->element_bytes;
  for (int d = 0; d < origin->rank; ++d) bytes = pnt_size_mul(bytes, pnt_origin_extents(run, origin)[d]);
  return bytes;
}

static void build_home(check_run *run, int number, check_home *home) {
  const pnt_origin *origin = &run->job->map->origins.items[number];
  int64_t bytes = bytes_of(run, origin), stride = pnt_round_up(bytes, origin->align), all = stride;
  for (int axis = 0; origin->kind == PNT_ORIGIN_EXCLUSIVE && axis < 3; ++axis)
    all = pnt_size_mul(all, run->job->shape[axis]);
  if (origin->kind == PNT_ORIGIN_EXCLUSIVE) pnt_push(&run->ctx, &run->exclusives, number);
  *home = (check_home){pnt_memory_create(run, all, origin->align), (uint64_t)bytes, (uint64_t)stride, 0};
}

static void declare(pnt_checker *checker, int number) {
  check_run *run = pnt_check_run_of(checker);
  const pnt_origin *origin = &run->job->map->origins.items[number];
  check_home *home = &run->homes[number];
  if (!home->memory) build_home(run, number, home);
  if (home->tag) {
    /* A jump back has reached the declaration again, which keeps the object and forgets its value. */
    pnt_check_tick(run, CHECK_SAME);
    run->calls.objects[home->tag].born = run->calls.now;
    return;
  }
  home->tag =
      create(run, origin, home->memory->base, origin->kind == PNT_ORIGIN_EXCLUSIVE ? 0 : home->bytes, home->memory);
  checker->pointers[number] = run->calls.objects[home->tag].start;
  enlist(run, home->tag);
}

static void revive(pnt_checker *checker, int number) {
  if (!pnt_check_run_of(checker)->homes[number].tag) declare(checker, number);
}

static void pin(pnt_checker *checker, int number, const void *storage) {
  check_run *run = pnt_check_run_of(checker);
  const pnt_origin *origin = &run->job->map->origins.items[number];
  int tag = create(run, origin, (uintptr_t)storage, (uint64_t)bytes_of(run, origin), NULL);
  checker->pointers[number] = run->calls.objects[tag].start;
  enlist(run, tag);
}

static void *allocated(pnt_checker *checker, int number, const void *block, long count) {
  check_run *run = pnt_check_run_of(checker);
  const pnt_origin *origin = &run->job->map->origins.items[number];
  uint64_t bytes = (uint64_t)count * (uint64_t)origin->element_bytes;
  int tag = create(run, origin, pnt_untagged((pnt_tagged)block), bytes, block ? run->arenas[origin->level] : NULL);
  enlist(run, tag);
  return (void *)run->calls.objects[tag].start; /* NOLINT(performance-no-int-to-ptr): it is no address */
}

void pnt_objects_enter_team(check_run *run) {
  if (run->extern_tag) run->calls.objects[run->extern_tag].born = run->calls.now;
}

/* An exclusive's object is the running thread's copy, so no pointer can reach another's. */
void pnt_objects_enter_thread(check_run *run) {
  const int64_t *shape = run->job->shape;
  const int64_t *at = run->place;
  bool has_copy = run->actor.thread >= 0 && at[0] < shape[0] && at[1] < shape[1] && at[2] < shape[2];
  uint64_t copy = has_copy ? (uint64_t)(at[0] + shape[0] * (at[1] + shape[1] * at[2])) : 0;
  for (int i = 0; i < run->exclusives.count; ++i) {
    const check_home *home = &run->homes[run->exclusives.items[i]];
    if (!home->tag) continue;
    pnt_object *object = &run->calls.objects[home->tag];
    object->start = pnt_with_tag(home->tag, home->memory->base + copy * home->stride);
    object->bytes = has_copy ? home->bytes : 0;
    find_cells(object);
    run->calls.pointers[run->exclusives.items[i]] = object->start;
  }
}

/* ---- Buffers ---- */

pnt_tagged pnt_objects_in_buffer(check_run *run, int buffer, uint64_t address) {
  const pnt_check_buffer *range = &run->job->buffers[buffer];
  int *tag = &run->buffer_tags[buffer];
  if (!*tag) {
    *tag = create(run, &range->origin, (uintptr_t)range->start, range->bytes, run->buffer_memories[buffer]);
    run->calls.objects[*tag].is_adopted = range->arg < 0;
  }
  return pnt_with_tag(*tag, address);
}

static int compare_starts(const void *a, const void *b) {
  uintptr_t left = (uintptr_t)(*(const pnt_check_buffer *const *)a)->start;
  uintptr_t right = (uintptr_t)(*(const pnt_check_buffer *const *)b)->start;
  return (left > right) - (left < right);
}

/* Buffers that overlap are one memory. One that nothing writes needs no shadow. */
static void share_memories(check_run *run) {
  const pnt_check_job *job = run->job;
  const pnt_check_buffer **sorted = pnt_new_array(&run->ctx, const pnt_check_buffer *, job->buffer_count);
  for (int i = 0; i < job->buffer_count; ++i) sorted[i] = &job->buffers[i];
  qsort(sorted, (size_t)job->buffer_count, sizeof *sorted, compare_starts);
  for (int first = 0, next = 0; first < job->buffer_count; first = next) {
    uint64_t start = (uintptr_t)sorted[first]->start, end = start;
    bool is_written = false;
    do {
      uint64_t its_end = (uintptr_t)sorted[next]->start + sorted[next]->bytes;
      end = its_end > end ? its_end : end;
      is_written |= sorted[next]->is_written;
    } while (++next < job->buffer_count && (uintptr_t)sorted[next]->start < end);
    check_memory *memory = is_written ? pnt_memory_over(run, start, end - start) : NULL;
    for (int i = first; i < next; ++i) run->buffer_memories[sorted[i] - job->buffers] = memory;
  }
}

/* `slack` is 1 to take in the address just past an object. */
static pnt_tagged look_up(check_run *run, uint64_t address, uint64_t slack) {
  for (int i = run->live_count; i >= 0; --i) {
    int tag = i > 0 ? run->live[i - 1] : run->extern_tag;
    const pnt_object *object = &run->calls.objects[tag];
    if (object->state == CHECK_LIVE && pnt_with_tag(tag, address) - object->start < object->bytes + slack)
      return pnt_with_tag(tag, address);
  }
  /* Whole buffers come last in the list. An address alone does not say that it is meant for a slice. */
  for (int i = run->job->buffer_count - 1; i >= 0; --i) {
    const pnt_check_buffer *buffer = &run->job->buffers[i];
    if (buffer->start && address - (uintptr_t)buffer->start < buffer->bytes + slack)
      return pnt_objects_in_buffer(run, i, address);
  }
  return 0;
}

static pnt_tagged adopt(pnt_checker *checker, unsigned long address) {
  pnt_tagged pointer = look_up(pnt_check_run_of(checker), address, 0);
  if (!pointer) pointer = look_up(pnt_check_run_of(checker), address, 1);
  return pointer ? pointer : address;
}

/* ---- The start ---- */

static void create_arenas(check_run *run) {
  const pnt_check_job *job = run->job;
  for (int arena = 0; arena < 4; arena += 2) {
    int64_t end = pnt_max(pnt_size_add(job->arena_offset[arena], job->arena_bytes[arena]),
                          pnt_size_add(job->arena_offset[arena + 1], job->arena_bytes[arena + 1]));
    run->arenas[arena / 2] = pnt_memory_create(run, end, job->arena_align);
  }
  /* Every `extern @shared` array is the same object, which takes the name of the first. */
  for (int i = 0; i < job->map->origins.count && !run->extern_tag; ++i)
    if (job->map->origins.items[i].kind == PNT_ORIGIN_EXTERN)
      run->extern_tag = create(run, &job->map->origins.items[i], run->arenas[0]->base + (uint64_t)job->arena_offset[0],
                               (uint64_t)job->arena_bytes[0], run->arenas[0]);
}

void pnt_objects_start(check_run *run) {
  pnt_ctx *ctx = &run->ctx;
  const pnt_check_job *job = run->job;
  run->calls.objects = pnt_check_map_pages(run, CHECK_TAGS * sizeof *run->calls.objects);
  run->live = pnt_check_map_pages(run, CHECK_TAGS * sizeof *run->live);
  run->tags_used = CHECK_SKIP_TAG + 1;
  run->homes = pnt_new_array(ctx, check_home, job->map->origins.count);
  run->buffer_memories = pnt_new_array(ctx, check_memory *, job->buffer_count);
  run->buffer_tags = pnt_new_array(ctx, int, job->buffer_count);
  share_memories(run);
  create_arenas(run);

  run->calls.pointers = pnt_new_array(ctx, pnt_tagged, job->map->origins.count);
  run->calls.adopt = adopt;
  run->calls.declare = declare;
  run->calls.revive = revive;
  run->calls.pin = pin;
  run->calls.allocated = allocated;
  run->calls.leave = leave;
}
