/* An open device: a back end, the limits that planning sees, and the toolchain that builds for it. */
#ifndef PNT_RUNTIME_DEVICE_H
#define PNT_RUNTIME_DEVICE_H

#include "base/lock.h"
#include "device/device.h"
#include "toolchain/toolchain.h"

struct pnt_device {
  atomic_int references;      /* the user's, and one for each buffer, event, program and stream of the user's */
  const pnt_backend *backend; /* NULL for absent hardware, which has no stream either */
  void *self;
  const pnt_toolchain *toolchain; /* NULL where the back end compiles */
  pnt_backend_info hardware;      /* with the limits lowered by the device's options */
  char name[80];
  pnt_device_info info;
  bool is_profiled; /* see profile/profile.h */

  pnt_stream *stream;
  pnt_lock streams_lock;
  _Atomic(pnt_stream *) streams; /* all of them, the device's own too; it is whole at every moment, for a fork */

  /* On `check`: the buffers that own memory, under a brief lock. */
  pnt_buffer *buffers;
  size_t buffer_count;
};

static inline bool pnt_device_checks(const pnt_device *device) { return device->backend == &pnt_backend_check; }

/* What code is generated for. That is what is planned for, except on `check`, which runs C whatever it plans for. */
const pnt_target *pnt_device_code_target(const pnt_device *device);

/* Returns from a public function if a pointer that it needs is NULL. */
#define PNT_REQUIRE(pointer)                                                                                           \
  do {                                                                                                                 \
    if (!(pointer)) return pnt_fail(PNT_ERROR_ARGUMENT, "%s: '%s' is NULL", __func__, #pointer);                       \
  } while (0)

static inline pnt_status pnt_out_of_memory(void) { return pnt_fail(PNT_ERROR_MEMORY, "out of host memory"); }

/* Whether the `reserved` words of an options struct are as they must be. */
static inline bool pnt_words_are_zero(const uint64_t *words, size_t bytes) {
  uint64_t any = 0;
  for (size_t i = 0; i < bytes / sizeof *words; ++i) any |= words[i];
  return any == 0;
}

/* pnt_device_free drops the reference. */
pnt_device *pnt_device_retain(pnt_device *device);

/* Fails for a device that stands for absent hardware. */
pnt_status pnt_device_require_present(const pnt_device *device);

/* The most that one allocation may ask for. */
int64_t pnt_device_max_allocation(const pnt_device *device);

/* The back end's `allocate`, tried again after the idle pools of every stream have been given back. */
pnt_status pnt_device_allocate(pnt_device *device, int64_t bytes, void **host, void **memory);

/* Waits for the work queued on all its streams, and leaves their failures to be reported. */
void pnt_device_drain(pnt_device *device);

#endif
