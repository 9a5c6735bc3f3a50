/* Where the disk cache is. An entry is code that will run, so a folder must be one that only its user and root can
 * write to; all access goes through the descriptor on which that was checked. */
#ifndef PNT_RUNTIME_CACHE_FOLDER_H
#define PNT_RUNTIME_CACHE_FOLDER_H

#include "base/error.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct pnt_cache_folder {
  int fd; /* the caller closes it */
  char path[PATH_MAX];
} pnt_cache_folder;

/* Opens the folder that new entries go to, and makes it if need be. */
pnt_status pnt_cache_folder_open(pnt_cache_folder *folder);

/* Opens in turn the folders that are read: those passed over for being read-only, and last that one. `*cursor` starts
 * at 0. Gives false when there are no more. */
bool pnt_cache_folder_next(int *cursor, pnt_cache_folder *folder);

bool pnt_cache_is_private(const struct stat *info);

#endif
