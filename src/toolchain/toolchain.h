/* Text to binary. A toolchain needs no device. */
#ifndef PNT_TOOLCHAIN_TOOLCHAIN_H
#define PNT_TOOLCHAIN_TOOLCHAIN_H

#include "abi/compile.h"
#include "base/file.h"

typedef struct pnt_toolchain {
  /* All that shapes the binary besides the job: the compiler's identity, its fixed flags, the processor. It starts no
   * process. The caller frees it. */
  pnt_status (*identify)(const char *arch, char **identity);
  /* PNT_ERROR_UNAVAILABLE if there is no compiler or it lacks the architecture. PNT_ERROR_INTERNAL, with the compiler's
   * own output as the message, if it rejects the text. */
  pnt_status (*compile)(const pnt_compile_job *job, pnt_blob *binary);
} pnt_toolchain;

extern const pnt_toolchain pnt_toolchain_cc;     /* gives a shared object */
extern const pnt_toolchain pnt_toolchain_nvrtc;  /* a cubin, or PTX */
extern const pnt_toolchain pnt_toolchain_hiprtc; /* a code object */

#endif
