/* How generated code is called, and how it reports back. */
#ifndef PNT_ABI_CALL_H
#define PNT_ABI_CALL_H

#include <stdint.h>

/* Generated C exports one function, which runs teams [begin, end), axis 0 fastest. args[i] points to the value of
 * parameter i. The two arenas are the calling worker's own, aligned as the plan says. */
typedef void pnt_cpu_entry(void *const *args, char *level0, char *level1, int64_t begin, int64_t end);

/* A GPU entry point takes its parameters in order. On OpenCL each buffer is followed by a `long` byte offset, because
 * a cl_mem cannot point into a slice, and dynamic shared memory is one last __local parameter. */

/* Needs are counted in units, so that a 32-bit atomic maximum, which every device has, can record them. */
enum { PNT_FAILURE_UNIT = 8 };

/* Zeroed before the launch. A kernel writes to it only when something fails. */
typedef struct pnt_failure {
  uint32_t needed[2][2];   /* arena units by [level][is per thread] */
  uint32_t oversized_nest; /* 1 + the index of a nest that passed @max_inner_dims, and was skipped */
} pnt_failure;

#endif
