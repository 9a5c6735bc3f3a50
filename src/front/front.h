/* The front end: source text to checked IR in the source form. */
#ifndef PNT_FRONT_FRONT_H
#define PNT_FRONT_FRONT_H

#include "ir/ir.h"

typedef PNT_LIST(pnt_file) pnt_files;

/* The lists end with NULL, and may be NULL. Nothing here is used after the call: what the IR needs is copied. */
typedef struct pnt_front_input {
  const char *path; /* read if `text` is NULL; else what messages call the text */
  const char *text;
  const char *const *defines;
  const char *const *include_dirs;
  const char *const *includes;
  const pnt_file *files; /* if not NULL, they stand in for the disk */
  bool is_replay;        /* they are what an earlier run read, so a path matches only as it was spelled */
  pnt_files *read;       /* if not NULL, gets each path that is read: first the source's, which for `text` is "" */
  bool is_gpu;           /* defines OCCA_USING_GPU */
  pnt_language language;
  int warp;                /* the value of warpSize */
  const char *native_arch; /* for a native build, "sm_90" or the like; else NULL */
} pnt_front_input;

typedef struct pnt_cuda_file pnt_cuda_file;
typedef PNT_LIST(const char *) pnt_names;

typedef struct pnt_front_result {
  const ir_unit *unit;       /* of OKL source */
  const pnt_cuda_file *cuda; /* of CUDA or HIP source, whose kernels have not been parsed yet */
  uint64_t digest[2];        /* of the preprocessed source: those that agree in it give the same code */
} pnt_front_result;

/* Reports all the errors that it finds, and does not return if there are any. */
pnt_front_result pnt_front_read(pnt_ctx *ctx, const pnt_front_input *input);

/* The full names of a file's plain kernels and of the instances that its host code names; and of its templates. */
const pnt_names *pnt_cuda_listed(const pnt_cuda_file *file);
const pnt_names *pnt_cuda_templates(const pnt_cuda_file *file);
/* The one full name of what a user calls `name`, such as "ns::reduce<float, 256>"; NULL if there is no such kernel. */
const char *pnt_cuda_kernel_name(pnt_ctx *ctx, const pnt_cuda_file *file, const char *name);
/* Parses the kernel of this full name, and all that it uses, up to the first error. It keeps the pointer `name`. */
ir_function *pnt_cuda_kernel(pnt_ctx *ctx, const pnt_cuda_file *file, const char *name);

#define PNT_NATIVE_ENTRY "pantile_native"

typedef struct pnt_native_kernel {
  const ir_function *head; /* with an empty body */
  const char *text;        /* for NVRTC or hiprtc; it defines PNT_NATIVE_ENTRY */
} pnt_native_kernel;

/* The same for a file that was read with `native_arch`. */
pnt_native_kernel pnt_cuda_native_kernel(pnt_ctx *ctx, const pnt_cuda_file *file, const char *name);

#endif
