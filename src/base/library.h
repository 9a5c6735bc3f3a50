/* Vendors' libraries, opened at run time and never closed. */
#ifndef PNT_BASE_LIBRARY_H
#define PNT_BASE_LIBRARY_H

#include "base/error.h"

/* Where a library may be. Each list ends at its first NULL. */
typedef struct pnt_library_search {
  const char *title;             /* for messages: "the CUDA driver" */
  const char *override;          /* an environment variable that names the file; then nothing else is tried */
  const char *files[6];          /* the most wanted first */
  const char *root_variables[3]; /* environment variables that name a toolkit, tried before the loader's own search */
  const char *default_root;      /* a toolkit that is tried last */
} pnt_library_search;

typedef struct pnt_library_symbol {
  const char *name;
  size_t offset; /* of a function pointer in the table */
} pnt_library_symbol;

/* These two fail with PNT_ERROR_UNAVAILABLE and the reason. */
pnt_status pnt_library_open(const pnt_library_search *search, void **library);
pnt_status pnt_library_bind(void *library, const char *title, const pnt_library_symbol *symbols, size_t count,
                            void *table);

/* Stores the function, or NULL, in the function pointer at `slot`. */
bool pnt_library_find(void *library, const char *name, void *slot);

/* The path of the file that defines `symbol`, or "". */
const char *pnt_library_path(void *library, const char *symbol);
/* Opens `file` in the folder of `path`; NULL if it is not there. */
void *pnt_library_open_beside(const char *path, const char *file);

/* The outcome of a load that is tried once, kept so that every later caller on any thread hears the same reason. */
typedef struct pnt_library_outcome {
  pnt_status status;
  char reason[512];
} pnt_library_outcome;

void pnt_library_outcome_keep(pnt_library_outcome *outcome, pnt_status status);
pnt_status pnt_library_outcome_get(const pnt_library_outcome *outcome);

#endif
