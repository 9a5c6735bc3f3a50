/* One request to turn generated text into a binary. */
#ifndef PNT_ABI_COMPILE_H
#define PNT_ABI_COMPILE_H

#include <stdbool.h>

typedef struct pnt_compile_job {
  const char *text;
  const char *arch;
  bool fast_math, no_fma;
  bool want_ptx;
  bool has_lines;  /* the text has line directives, and the binary gets a table of them */
  bool is_native;  /* the text is a user's, and may include the vendor's headers */
  bool is_checked; /* the code spends its time in calls, so a quick build serves */
} pnt_compile_job;

#endif
