/* What the questions that launch nothing share. */
#ifndef PNT_RUNTIME_QUERY_H
#define PNT_RUNTIME_QUERY_H

#include "runtime/call.h"

/* The arguments that every query takes. */
typedef struct pnt_query {
  pnt_kernel *kernel;
  const pnt_launch_options *options;
  const pnt_arg *args;
  size_t count;
  bool builds;
  bool is_general;          /* there are no arguments to look at */
  bool wants_code;          /* only the variants matter, not the plan's figures */
  const pnt_param *unknown; /* a scalar that may be unset, or NULL */
} pnt_query;

/* Sets up a call of its own, so as not to disturb the plans that launches remember, and hands it to `answer`. */
pnt_status pnt_query_run(const pnt_query *query, pnt_status (*answer)(pnt_call *call, void *data), void *data);

#endif
