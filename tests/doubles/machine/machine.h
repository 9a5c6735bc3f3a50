/* The imitation GPU behind the test doubles of the CUDA and HIP drivers. It tests our reading of the manuals, and is no
 * stand-in for hardware.
 *
 * It is as unforgiving as the manuals allow. Queued work runs only when something waits for it, new memory holds
 * poison, and what a driver would refuse is refused, with the reason on standard error. A misuse that no result could
 * report, such as a stale handle or the wrong current device, aborts.
 *
 * Switches, read from the environment as PANTILE_DOUBLE_<NAME>:
 *   ARCH         sm_90 (the default) or sm_75; gfx90a (the default, warps of 64) or gfx1030 (warps of 32)
 *   ORDER        `reverse` runs blocks, warps and lanes from the last to the first
 *   DEVICES      how many there are; 2
 *   MEMORY       bytes of memory on each; 1 GiB
 *   VERSION      the driver's, in the vendor's own form
 *   FUNCTION_BLOCK  the largest block of any function, as if registers ran out
 *   FAULT        1 makes every kernel fault
 *   NEWEST_ARCH  the newest that NVRTC knows, as a number */
#ifndef DOUBLES_MACHINE_H
#define DOUBLES_MACHINE_H

#include "kernel_abi.h"

#include <stdbool.h>
#include <stdint.h>

/* Both vendors use these numbers. */
typedef enum machine_result {
  MACHINE_OK = 0,
  MACHINE_INVALID_VALUE = 1,
  MACHINE_OUT_OF_MEMORY = 2,
  MACHINE_NO_DEVICE = 100,
  MACHINE_INVALID_DEVICE = 101,
  MACHINE_INVALID_IMAGE = 200,
  MACHINE_NO_BINARY = 209,
  MACHINE_INVALID_HANDLE = 400,
  MACHINE_NOT_FOUND = 500,
  MACHINE_NOT_READY = 600,
  MACHINE_ILLEGAL_ADDRESS = 700,
  MACHINE_LAUNCH_FAILED = 719
} machine_result;

enum { MACHINE_MAX_DEVICES = 8, MACHINE_MAX_BLOCK = 1024, MACHINE_MAX_PARAM_BYTES = 4096, MACHINE_POISON = 0xCB };

typedef struct machine_model {
  const char *arch;
  int warp;
  int static_bytes, shared_bytes, unit_shared_bytes, reserved_bytes;
  int unit_threads, unit_blocks;
  int max_block_z;
  uint64_t max_grid_threads;
} machine_model;

/* ---- From the vendor's face ---- */

extern const machine_model machine_models[2]; /* the default first */
int machine_current_device(void);             /* -1 for none */

/* ---- support.c ---- */

const machine_model *machine_get_model(void);
long machine_switch(const char *name, long otherwise);
bool machine_runs_in_reverse(void);
int machine_device_count(void);
size_t machine_memory_bytes(void);
__attribute__((format(printf, 2, 3))) machine_result machine_refuse(machine_result result, const char *format, ...);
__attribute__((format(printf, 1, 2), noreturn)) void machine_misuse(const char *format, ...);
void *machine_new(size_t bytes);

/* Bytes whose end lies just before a page that faults. The gap between holds poison that must stay. */
typedef struct machine_fenced {
  char *mapping, *start, *fence;
  size_t bytes;
} machine_fenced;

/* `start` is aligned to `align` and no further. False if the host has no memory. */
bool machine_fenced_map(machine_fenced *block, size_t bytes, size_t align);
bool machine_fenced_is_intact(const machine_fenced *block);
void machine_fenced_unmap(machine_fenced *block);

/* ---- compiler.c: the run-time compiler ---- */

typedef struct machine_program {
  char *text, *log, *image;
  size_t image_size;
  bool is_portable;
} machine_program;

machine_program *machine_program_create(const char *text);
void machine_program_destroy(machine_program *program);
/* The image is a shared object behind a line of text, or if `is_portable` the source behind one, as a stand-in for PTX.
 * `needed_version` is the oldest driver that loads it. */
bool machine_program_compile(machine_program *program, const char *arch, bool is_portable, long needed_version);

typedef struct machine_code {
  void *library;
  const double_kernel *kernel;
} machine_code;

machine_result machine_code_load(const char *image, long driver_version, machine_code *code);
int machine_code_static_bytes(const machine_code *code);

/* ---- threads.c: runs a grid ---- */

typedef struct machine_grid {
  const double_kernel *kernel;
  unsigned blocks[3], block[3], dynamic_bytes;
  _Alignas(64) char params[MACHINE_MAX_PARAM_BYTES];
} machine_grid;

/* One at a time. */
machine_result machine_grid_run(const machine_grid *launched);

/* ---- driver.c: any thread may call these ---- */

typedef struct machine_stream machine_stream;
typedef struct machine_event machine_event;
typedef struct machine_module machine_module; /* also its one function */

machine_result machine_allocate(void **memory, size_t bytes, bool is_pinned);
machine_result machine_release(void *memory, bool is_pinned);
machine_result machine_copy(void *to, const void *from, size_t bytes, machine_stream *stream);
machine_result machine_fill(void *to, uint32_t value, size_t size, size_t count, machine_stream *stream);

machine_result machine_stream_create(machine_stream **stream, bool is_non_blocking);
machine_result machine_stream_destroy(machine_stream *stream);
machine_result machine_stream_wait(machine_stream *stream);
machine_result machine_stream_wait_event(machine_stream *stream, machine_event *event);
machine_result machine_device_wait(void);

machine_result machine_event_create(machine_event **event);
machine_result machine_event_destroy(machine_event *event);
machine_result machine_event_record(machine_event *event, machine_stream *stream);
machine_result machine_event_query(machine_event *event, bool wait);
machine_result machine_event_elapsed(float *milliseconds, machine_event *start, machine_event *end);

machine_result machine_module_load(machine_module **module, const void *image, long driver_version);
machine_result machine_module_unload(machine_module *module);
machine_result machine_module_find(machine_module *module, const char *name);
int machine_module_max_block(const machine_module *module);
int machine_module_static_bytes(const machine_module *module);
machine_result machine_module_allow_dynamic(machine_module *module, int bytes);

/* The arguments are either `pointers` to each, or `packed_bytes` at `packed`. */
typedef struct machine_launch_request {
  unsigned blocks[3], block[3], dynamic_bytes;
  void **pointers;
  const void *packed;
  size_t packed_bytes;
} machine_launch_request;

machine_result machine_launch(machine_module *module, machine_stream *stream, const machine_launch_request *request);

/* Allocations, streams, events and modules that have not been freed; for tests to look up. */
__attribute__((visibility("default"))) int double_live_objects(void);

#endif
