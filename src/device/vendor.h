/* CUDA and HIP are one back end, vendor.c. A pnt_vendor holds what differs between them. */
#ifndef PNT_DEVICE_VENDOR_H
#define PNT_DEVICE_VENDOR_H

#include "base/library.h"
#include "device/device.h"
#include "device/vendor_api.h"

#define PNT_VENDOR_MEMBER(member, cuda, hip, ...) int (*member)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
typedef struct pnt_vendor_api {
  PNT_VENDOR_FUNCTIONS(PNT_VENDOR_MEMBER)
} pnt_vendor_api;

#define PNT_VENDOR_ATTRIBUTE(member, ...) int member;
typedef struct pnt_vendor_attributes {
  PNT_VENDOR_ATTRIBUTES(PNT_VENDOR_ATTRIBUTE)
} pnt_vendor_attributes;

/* For a vendor's own table of the functions that have no twin. */
#define PNT_VENDOR_OWN_MEMBER(result, symbol, ...)                                                                     \
  result (*symbol)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */

/* What a thread's calls go to. */
typedef union pnt_vendor_context {
  void *cuda;
  int hip;
} pnt_vendor_context;

/* Functions that return an int give the driver's result. */
typedef struct pnt_vendor {
  const char *name;  /* "cuda" */
  const char *title; /* "the CUDA driver" */
  pnt_dialect dialect;
  int oldest_version;
  int version_units[2]; /* a version is major * version_units[0] + minor * version_units[1] + a patch level */
  pnt_vendor_attributes attributes;
  const char *image_advice; /* for when the driver refuses a binary */

  const pnt_vendor_api *api; /* filled by `load` */
  pnt_status (*load)(void);  /* may be called again, and gives the same answer */

  void (*describe_result)(int result, const char **name, const char **text);
  /* Fills what `attributes` do not give. */
  int (*describe_device)(int device, pnt_target *target);
  int (*context_open)(int device, pnt_vendor_context *context);
  void (*context_close)(int device);
  /* Makes `wanted` current; *previous and *switched are what it takes to undo that. */
  int (*context_switch)(pnt_vendor_context wanted, pnt_vendor_context *previous, bool *switched);
  void (*context_restore)(pnt_vendor_context previous);
  /* Either side may be host or device memory. */
  int (*copy)(void *to, const void *from, size_t bytes, void *stream);
  /* NULL where a function may use all of a block's shared memory without asking. */
  int (*allow_dynamic_bytes)(void *function, int bytes);
  bool wants_packed_args; /* one block of arguments, not an array of pointers to them */
} pnt_vendor;

/* Opens the library, binds both tables and starts the driver. `own` is the table that `own_symbols` describes. */
pnt_status pnt_vendor_start(const pnt_vendor *vendor, const pnt_library_search *search, pnt_vendor_api *api,
                            const pnt_library_symbol *own_symbols, size_t own_count, void *own, void **library);

pnt_status pnt_vendor_count(const pnt_vendor *vendor, int *count);
pnt_status pnt_vendor_open(const pnt_vendor *vendor, int index, void **opened, pnt_backend_info *info);

/* The rest of pnt_backend. */
void pnt_vendor_close(void *opened);
pnt_status pnt_vendor_allocate(void *opened, size_t bytes, void **host, void **memory);
void pnt_vendor_release(void *opened, void *memory, void *host);
pnt_status pnt_vendor_copy(void *opened, void *stream, pnt_place to, pnt_place from, size_t bytes);
pnt_status pnt_vendor_fill(void *opened, void *stream, pnt_place to, const void *element, size_t size, size_t count);
pnt_status pnt_vendor_stream_create(void *opened, void **stream);
void pnt_vendor_stream_destroy(void *opened, void *stream);
pnt_status pnt_vendor_stream_wait(void *opened, void *stream);
pnt_status pnt_vendor_stream_wait_event(void *opened, void *stream, void *event);
pnt_status pnt_vendor_event_record(void *opened, void *stream, void **event);
pnt_status pnt_vendor_event_query(void *opened, void *event, bool wait, bool *done);
pnt_status pnt_vendor_event_elapsed(void *opened, void *start, void *end, double *milliseconds);
void pnt_vendor_event_destroy(void *opened, void *event);
pnt_status pnt_vendor_load(void *opened, const pnt_blob *binary, const char *entry, void **loaded, int *max_block);
void pnt_vendor_unload(void *opened, void *loaded);
pnt_status pnt_vendor_launch(void *opened, void *stream, const pnt_backend_launch *launch);

#define PNT_VENDOR_BACKEND(backend_name, count_function, open_function)                                                \
  {                                                                                                                    \
    .name = (backend_name), .has_pointers = true, .count = (count_function), .open = (open_function),                  \
    .close = pnt_vendor_close, .allocate = pnt_vendor_allocate, .release = pnt_vendor_release,                         \
    .copy = pnt_vendor_copy, .fill = pnt_vendor_fill, .stream_create = pnt_vendor_stream_create,                       \
    .stream_destroy = pnt_vendor_stream_destroy, .stream_wait = pnt_vendor_stream_wait,                                \
    .stream_wait_event = pnt_vendor_stream_wait_event, .event_record = pnt_vendor_event_record,                        \
    .event_query = pnt_vendor_event_query, .event_elapsed = pnt_vendor_event_elapsed,                                  \
    .event_destroy = pnt_vendor_event_destroy, .load = pnt_vendor_load, .unload = pnt_vendor_unload,                   \
    .launch = pnt_vendor_launch                                                                                        \
  }

#endif
