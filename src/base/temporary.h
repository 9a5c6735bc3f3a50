/* Places for files that do not last. */
#ifndef PNT_BASE_TEMPORARY_H
#define PNT_BASE_TEMPORARY_H

#include "base/error.h"

/* It leaves room for a file's name within PATH_MAX. */
enum { PNT_FOLDER_MAX = 1024 };

/* TMPDIR if it can be written to, else /tmp. /tmp also comes first if only there a user's files are safe from others.
 */
const char *pnt_temporary_root(void);

/* Makes a new folder there that only this user can enter. */
pnt_status pnt_temporary_folder(const char *prefix, char path[PNT_FOLDER_MAX]);

#endif
