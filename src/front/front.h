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
  int warp; /* the value of warpSize */
} pnt_front_input;

/* Reports all the errors that it finds, and does not return if there are any. */
ir_unit *pnt_front_parse(pnt_ctx *ctx, const pnt_front_input *input);

#endif
