/* A fault, and the finding that is made of it. */
#ifndef PNT_DEVICE_CHECK_FAULT_H
#define PNT_DEVICE_CHECK_FAULT_H

#include "device/check/run.h"

typedef enum fault_kind {
  FAULT_RACE,
  FAULT_OUT_OF_BOUNDS,
  FAULT_UNINITIALIZED,
  FAULT_NULL,
  FAULT_MISALIGNED,
  FAULT_AFTER_SCOPE,
  FAULT_DIVERGENT_BARRIER,
  FAULT_DIVISION
} fault_kind;

typedef struct check_finding {
  pnt_finding_info info;
  pnt_access_info access, earlier;
  fault_kind kind;
  pnt_loc line, earlier_line;
  bool lacks_dynamic_bytes; /* its cure is worded last, when their number is known */
} check_finding;

typedef struct check_fault {
  check_run *run;
  fault_kind kind;
  pnt_stamp stamp, earlier;
  pnt_tagged pointer;
  bool is_same_value;
  const check_stray *stray; /* or NULL; then the pointer is to the array */

  const pnt_site *site;
  const pnt_object *object;
  const pnt_origin *origin; /* NULL if the pointer has none */
} check_fault;

/* Whether the fault is an access after the end of an `extern` array. */
static inline bool pnt_fault_passes_extern(const check_fault *f) {
  return f->kind == FAULT_OUT_OF_BOUNDS && !f->stray && f->origin && f->origin->kind == PNT_ORIGIN_EXTERN &&
         f->pointer >= f->object->start;
}

/* A finding that has happened once, whose text lacks the count and the cure. */
check_finding *pnt_fault_describe(pnt_ctx *ctx, const check_fault *fault);

#endif
