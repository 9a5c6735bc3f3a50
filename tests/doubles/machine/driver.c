/* The machine's memory, streams, events and modules, under one lock.
 *
 * All queued work is in one list, in the order of its arrival. Waiting for a piece of work runs what came before it on
 * its stream, and what that waits for, and nothing else. Freeing waits for nothing. */
#include "machine.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MEMORY_ALIGN = 256, MAX_GRID_YZ = 65535 };

typedef enum object_kind { MEMORY, PINNED, STREAM, EVENT, MODULE } object_kind;

typedef struct object {
  struct object *next;
  object_kind kind;
  int device;
} object;

typedef struct allocation {
  object base;
  machine_fenced block;
} allocation;

/* A place in a stream: all its work up to a serial number. */
typedef struct mark {
  uint64_t stream, serial;
} mark;

struct machine_stream {
  object base;
  uint64_t id;
};

struct machine_event {
  object base;
  mark recorded;
  bool is_done, was_polled;
  double milliseconds;
};

struct machine_module {
  object base;
  machine_code code;
  int max_dynamic_bytes;
};

typedef enum work_kind { COPY, FILL, LAUNCH, RECORD, AWAIT } work_kind;

typedef struct work {
  struct work *next;
  work_kind kind;
  int device;
  mark place, awaited;
  char *to;
  const char *from;
  size_t bytes, element_size;
  uint32_t element;
  machine_grid *grid;
} work;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object *objects;
static work *queue, **queue_end = &queue;
static uint64_t last_serial;
static machine_result fault; /* once set, every call gives it */

/* ---- Calls and objects ---- */

static void enter(void) {
  if (machine_current_device() < 0) machine_misuse("a call was made with no current context");
  pthread_mutex_lock(&lock);
}

static machine_result leave(machine_result result) {
  if (fault) result = fault;
  pthread_mutex_unlock(&lock);
  return result;
}

static void *object_add(object_kind kind, size_t bytes) {
  object *added = machine_new(bytes);
  *added = (object){objects, kind, machine_current_device()};
  return objects = added;
}

static object **object_link(const void *handle, object_kind kind, bool must_be_current) {
  object **link = &objects;
  while (*link && *link != handle) link = &(*link)->next;
  if (!*link || (*link)->kind != kind) machine_misuse("%p is not a live handle of its kind", handle);
  if (must_be_current && (*link)->device != machine_current_device())
    machine_misuse("a handle of device %d was used while %d was current", (*link)->device, machine_current_device());
  return link;
}

static void object_remove(void *handle, object_kind kind) {
  object **link = object_link(handle, kind, true);
  *link = (*link)->next;
  free(handle);
}

int double_live_objects(void) {
  int count = 0;
  pthread_mutex_lock(&lock);
  for (const object *each = objects; each; each = each->next) count++;
  pthread_mutex_unlock(&lock);
  return count;
}

static allocation *as_allocation(object *each) {
  return each->kind == MEMORY || each->kind == PINNED ? (allocation *)each : NULL;
}

/* ---- Queued work ---- */

static work *enqueue(machine_stream *stream, work_kind kind) {
  if (stream) object_link(stream, STREAM, true);
  int device = machine_current_device();
  work *added = machine_new(sizeof *added);
  /* Streams are numbered from MACHINE_MAX_DEVICES, after each device's null stream. */
  *added = (work){.kind = kind, .device = device, .place = {stream ? stream->id : (uint64_t)device, ++last_serial}};
  *queue_end = added;
  queue_end = &added->next;
  return added;
}

static void run_kernel(const machine_grid *grid) {
  fault = machine_switch("FAULT", 0) ? MACHINE_ILLEGAL_ADDRESS : machine_grid_run(grid);
  for (object *each = objects; each && !fault; each = each->next)
    if (as_allocation(each) && !machine_fenced_is_intact(&as_allocation(each)->block))
      fault = machine_refuse(MACHINE_ILLEGAL_ADDRESS, "%s: a store passed the end of a buffer of %zu bytes",
                             grid->kernel->name, as_allocation(each)->block.bytes);
}

static void complete_events(uint64_t serial) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  for (object *each = objects; each; each = each->next) {
    machine_event *event = (machine_event *)each;
    if (each->kind != EVENT || event->recorded.serial != serial) continue;
    event->is_done = true;
    event->milliseconds = (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
  }
}

static void run_until(mark end);

static void perform(const work *item) {
  switch (item->kind) {
  case COPY: memcpy(item->to, item->from, item->bytes); break;
  case FILL:
    for (size_t at = 0; at < item->bytes; at += item->element_size)
      memcpy(item->to + at, &item->element, item->element_size);
    break;
  case LAUNCH: run_kernel(item->grid); break;
  case RECORD: complete_events(item->place.serial); break;
  case AWAIT: run_until(item->awaited); break;
  }
}

static void run_until(mark end) {
  for (;;) {
    work **link = &queue;
    while (*link && (*link)->place.stream != end.stream) link = &(*link)->next;
    work *item = *link;
    if (!item || item->place.serial > end.serial) return;
    *link = item->next;
    if (!*link) queue_end = link;
    if (!fault) perform(item);
    free(item->grid);
    free(item);
  }
}

/* ---- Memory ---- */

machine_result machine_allocate(void **memory, size_t bytes, bool is_pinned) {
  enter();
  if (!bytes) return leave(machine_refuse(MACHINE_INVALID_VALUE, "an allocation of no bytes"));
  object_kind kind = is_pinned ? PINNED : MEMORY;
  size_t used = 0, all = machine_memory_bytes();
  for (object *each = objects; each; each = each->next)
    if (each->kind == kind && each->device == machine_current_device()) used += as_allocation(each)->block.bytes;
  machine_fenced block;
  if (fault || used > all || bytes > all - used || !machine_fenced_map(&block, bytes, MEMORY_ALIGN))
    return leave(MACHINE_OUT_OF_MEMORY);
  allocation *added = object_add(kind, sizeof *added);
  added->block = block;
  *memory = block.start;
  return leave(MACHINE_OK);
}

/* The allocation whose mapping holds the address, or NULL for the host's own memory. */
static allocation *owner_of(const void *address) {
  for (object *each = objects; each; each = each->next) {
    allocation *found = as_allocation(each);
    if (found && (uintptr_t)address >= (uintptr_t)found->block.mapping &&
        (uintptr_t)address <= (uintptr_t)found->block.fence)
      return found;
  }
  return NULL;
}

machine_result machine_release(void *memory, bool is_pinned) {
  enter();
  allocation *owner = owner_of(memory);
  if (!owner || owner->block.start != memory)
    machine_misuse("%p is freed, and is not the start of an allocation", memory);
  machine_fenced_unmap(&owner->block);
  object_remove(owner, is_pinned ? PINNED : MEMORY);
  return leave(MACHINE_OK);
}

static bool is_in_bounds(const char *address, size_t bytes) {
  const allocation *owner = owner_of(address);
  if (!owner) return address != NULL;
  const machine_fenced *block = &owner->block;
  return address >= block->start && bytes <= block->bytes && (size_t)(address - block->start) <= block->bytes - bytes;
}

machine_result machine_copy(void *to, const void *from, size_t bytes, machine_stream *stream) {
  enter();
  if (!is_in_bounds(to, bytes) || !is_in_bounds(from, bytes))
    return leave(machine_refuse(MACHINE_INVALID_VALUE, "a copy of %zu bytes passes the end of an allocation", bytes));
  if ((uintptr_t)to < (uintptr_t)from + bytes && (uintptr_t)from < (uintptr_t)to + bytes)
    return leave(machine_refuse(MACHINE_INVALID_VALUE, "a copy's ranges overlap"));
  work *copy = enqueue(stream, COPY);
  copy->to = to;
  copy->from = from;
  copy->bytes = bytes;
  return leave(MACHINE_OK);
}

machine_result machine_fill(void *to, uint32_t value, size_t size, size_t count, machine_stream *stream) {
  enter();
  if (!owner_of(to) || !is_in_bounds(to, size * count) || (uintptr_t)to % size)
    return leave(machine_refuse(MACHINE_INVALID_VALUE, "a fill is misaligned or not inside an allocation"));
  work *fill = enqueue(stream, FILL);
  fill->to = to;
  fill->element = value;
  fill->element_size = size;
  fill->bytes = size * count;
  return leave(MACHINE_OK);
}

/* ---- Streams ---- */

machine_result machine_stream_create(machine_stream **stream, bool is_non_blocking) {
  enter();
  if (!is_non_blocking) machine_misuse("a stream that synchronises with the null stream is not imitated");
  if (fault) return leave(fault);
  *stream = object_add(STREAM, sizeof **stream);
  (*stream)->id = MACHINE_MAX_DEVICES + ++last_serial;
  return leave(MACHINE_OK);
}

/* Its work stays queued. */
machine_result machine_stream_destroy(machine_stream *stream) {
  enter();
  object_remove(stream, STREAM);
  return leave(MACHINE_OK);
}

machine_result machine_stream_wait(machine_stream *stream) {
  enter();
  run_until(enqueue(stream, RECORD)->place);
  return leave(MACHINE_OK);
}

machine_result machine_stream_wait_event(machine_stream *stream, machine_event *event) {
  enter();
  object_link(event, EVENT, false);
  enqueue(stream, AWAIT)->awaited = event->recorded;
  return leave(MACHINE_OK);
}

/* The latest stream goes first, since nothing promises otherwise. */
machine_result machine_device_wait(void) {
  enter();
  for (;;) {
    const work *latest = NULL;
    for (const work *item = queue; item; item = item->next)
      if (item->device == machine_current_device()) latest = item;
    if (!latest) return leave(MACHINE_OK);
    run_until(latest->place);
  }
}

/* ---- Events ---- */

machine_result machine_event_create(machine_event **event) {
  enter();
  if (fault) return leave(fault);
  *event = object_add(EVENT, sizeof **event);
  (*event)->is_done = true;
  return leave(MACHINE_OK);
}

machine_result machine_event_destroy(machine_event *event) {
  enter();
  object_remove(event, EVENT);
  return leave(MACHINE_OK);
}

machine_result machine_event_record(machine_event *event, machine_stream *stream) {
  enter();
  object_link(event, EVENT, true);
  event->recorded = enqueue(stream, RECORD)->place;
  event->is_done = event->was_polled = false;
  return leave(MACHINE_OK);
}

/* The first poll finds an event not ready, and the second runs its work, so that a polling loop ends. */
machine_result machine_event_query(machine_event *event, bool wait) {
  enter();
  object_link(event, EVENT, false);
  if (wait || event->was_polled) run_until(event->recorded);
  event->was_polled = true;
  return leave(event->is_done ? MACHINE_OK : MACHINE_NOT_READY);
}

machine_result machine_event_elapsed(float *milliseconds, machine_event *start, machine_event *end) {
  enter();
  object_link(start, EVENT, false);
  object_link(end, EVENT, false);
  if (!start->recorded.serial || !end->recorded.serial) return leave(MACHINE_INVALID_HANDLE);
  if (!start->is_done || !end->is_done) return leave(MACHINE_NOT_READY);
  *milliseconds = (float)(end->milliseconds - start->milliseconds);
  return leave(MACHINE_OK);
}

/* ---- Modules and launches ---- */

machine_result machine_module_load(machine_module **module, const void *image, long driver_version) {
  machine_code code;
  enter();
  machine_result result = fault ? fault : machine_code_load(image, driver_version, &code);
  if (result != MACHINE_OK) return leave(result);
  *module = object_add(MODULE, sizeof **module);
  (*module)->code = code;
  (*module)->max_dynamic_bytes = machine_get_model()->static_bytes - machine_code_static_bytes(&code);
  return leave(MACHINE_OK);
}

machine_result machine_module_unload(machine_module *module) {
  enter();
  object_link(module, MODULE, true);
  for (const work *item = queue; item; item = item->next)
    if (item->grid && item->grid->kernel == module->code.kernel) machine_misuse("a queued kernel's module is unloaded");
  dlclose(module->code.library);
  object_remove(module, MODULE);
  return leave(MACHINE_OK);
}

machine_result machine_module_find(machine_module *module, const char *name) {
  enter();
  object_link(module, MODULE, true);
  return leave(strcmp(module->code.kernel->name, name) == 0 ? MACHINE_OK : MACHINE_NOT_FOUND);
}

int machine_module_max_block(const machine_module *module) {
  int bound = module->code.kernel->launch_bound;
  int most = (int)machine_switch("FUNCTION_BLOCK", MACHINE_MAX_BLOCK);
  return bound && bound < most ? bound : most;
}

int machine_module_static_bytes(const machine_module *module) { return machine_code_static_bytes(&module->code); }

machine_result machine_module_allow_dynamic(machine_module *module, int bytes) {
  enter();
  object_link(module, MODULE, true);
  if (bytes < 0 || bytes > machine_get_model()->shared_bytes - machine_module_static_bytes(module))
    return leave(machine_refuse(MACHINE_INVALID_VALUE, "an opt-in to %d dynamic bytes beside %d static ones", bytes,
                                machine_module_static_bytes(module)));
  module->max_dynamic_bytes = bytes;
  return leave(MACHINE_OK);
}

static const char *find_broken_limit(const machine_module *module, const machine_launch_request *request) {
  const machine_model *model = machine_get_model();
  uint64_t threads = 1;
  for (int axis = 0; axis < 3; axis++) {
    uint64_t blocks = request->blocks[axis], block = request->block[axis];
    if (!blocks || !block) return "an empty grid or block";
    if (blocks > (axis ? MAX_GRID_YZ : INT32_MAX)) return "too large a grid";
    if (block > (uint64_t)(axis == 2 ? model->max_block_z : MACHINE_MAX_BLOCK)) return "too long a block";
    if (model->max_grid_threads && blocks * block > model->max_grid_threads) return "too many threads on an axis";
    threads *= block;
  }
  if (threads > (uint64_t)machine_module_max_block(module)) return "a block larger than the launch bound";
  if (request->dynamic_bytes > (unsigned)module->max_dynamic_bytes)
    return "more dynamic shared memory than it may have";
  return NULL;
}

machine_result machine_launch(machine_module *module, machine_stream *stream, const machine_launch_request *request) {
  enter();
  object_link(module, MODULE, true);
  const double_kernel *kernel = module->code.kernel;
  const double_param *end = &kernel->params[kernel->param_count];
  const char *broken = find_broken_limit(module, request);
  if (!request->pointers && request->packed_bytes != end->offset) broken = "arguments of the wrong size";
  if (broken) return leave(machine_refuse(MACHINE_INVALID_VALUE, "%s is launched with %s", kernel->name, broken));

  machine_grid *grid = machine_new(sizeof *grid);
  grid->kernel = kernel;
  grid->dynamic_bytes = request->dynamic_bytes;
  memcpy(grid->blocks, request->blocks, sizeof grid->blocks);
  memcpy(grid->block, request->block, sizeof grid->block);
  for (int i = 0; i < kernel->param_count; i++) {
    const double_param *param = &kernel->params[i];
    const void *value = request->pointers ? request->pointers[i] : (const char *)request->packed + param->offset;
    memcpy(grid->params + param->offset, value, param->size);
  }
  enqueue(stream, LAUNCH)->grid = grid;
  return leave(MACHINE_OK);
}
