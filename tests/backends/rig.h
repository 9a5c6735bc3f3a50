/* Drives one back end directly, and runs tests in processes of their own. */
#ifndef BACKENDS_RIG_H
#define BACKENDS_RIG_H

#include "device/device.h"
#include "toolchain/toolchain.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { RIG_LAUNCH_BOUND = 128 };

extern const pnt_backend *backend;
extern const pnt_toolchain *toolchain; /* NULL for OpenCL */

/* Chooses the back end that the command line names, or exits. */
void rig_choose(int argc, char **argv);

typedef struct rig {
  void *self, *stream;
  pnt_backend_info info;
} rig;

void rig_open(rig *r, int index);
void rig_close(rig *r);

/* Builds the kernel `test(OUT, params)`; see dialects.h. If `has_dynamic`, `dynamic` points to its shared bytes. */
pnt_status rig_compile(rig *r, const char *params, bool has_dynamic, const char *body, pnt_blob *binary);
void *rig_load(rig *r, const char *params, bool has_dynamic, const char *body);

/* Queues a kernel of the parameters (OUT, int n). With `dynamic_bytes` below 0 it takes no dynamic shared memory. */
pnt_status rig_launch(rig *r, void *function, int blocks, int threads, int64_t dynamic_bytes, void *out, int n);

void *rig_allocate(rig *r, size_t bytes);
void rig_write(rig *r, void *memory, void *from, size_t bytes);
void rig_read(rig *r, void *memory, void *to, size_t bytes);

/* A function of the double that is standing in for the back end's driver; NULL on a real driver. */
void *rig_double_function(const char *name);

#define assert_ok(call) rig_expect(call, PNT_OK, "", __FILE__, __LINE__)
/* The call fails with the status, and its message holds the words. */
#define assert_fails(call, status, words) rig_expect(call, status, words, __FILE__, __LINE__)
void rig_expect(pnt_status found, pnt_status wanted, const char *words, const char *file, int line);

/* A driver is loaded once for a process, and a fault ends its use, so such a test is forked. The parent must not have
 * loaded one. */
#define rig_forked_test(function)                                                                                      \
  {                                                                                                                    \
#function, rig_run_forked, NULL, NULL, &(rig_forked) { function }                                                  \
  }
typedef struct rig_forked {
  void (*run)(void);
} rig_forked;
void rig_run_forked(void **state);

#endif
