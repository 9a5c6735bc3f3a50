/* One request to turn generated text into a binary. */
#ifndef PNT_ABI_COMPILE_H
#define PNT_ABI_COMPILE_H

#include <stdbool.h>

typedef struct pnt_compile_job {
  const char *text;
  const char *arch;
  bool fast_math, no_fma;
  bool want_ptx;
} pnt_compile_job;

#endif
