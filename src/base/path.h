/* Paths as text. */
#ifndef PNT_BASE_PATH_H
#define PNT_BASE_PATH_H

#include "base/context.h"

/* Without "//", "./" and "folder/..". It does not look at the disk, so it is only for paths where there are no links.
 */
const char *pnt_path_normal(pnt_ctx *ctx, const char *path);

#endif
