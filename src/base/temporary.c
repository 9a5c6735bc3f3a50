#include "base/temporary.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_usable(const char *root) {
  return root && root[0] == '/' && strlen(root) < PNT_FOLDER_MAX / 2 && access(root, W_OK | X_OK) == 0;
}

/* Nobody else can rename what this user makes in it. */
static bool is_safe(const char *root) {
  struct stat info;
  return stat(root, &info) == 0 && (info.st_uid == geteuid() || info.st_uid == 0) &&
         (!(info.st_mode & (S_IWGRP | S_IWOTH)) || (info.st_mode & S_ISVTX));
}

const char *pnt_temporary_root(void) {
  const char *chosen = getenv("TMPDIR"), *usual = "/tmp";
  return is_usable(chosen) && (is_safe(chosen) || !is_usable(usual) || !is_safe(usual)) ? chosen : usual;
}

pnt_status pnt_temporary_folder(const char *prefix, char path[PNT_FOLDER_MAX]) {
  const char *root = pnt_temporary_root();
  snprintf(path, PNT_FOLDER_MAX, "%s/%s-XXXXXX", root, prefix);
  if (mkdtemp(path)) return PNT_OK;
  return pnt_fail(PNT_ERROR_FILE, "cannot make a folder in %s: %s; set TMPDIR to a folder that can be written to", root,
                  strerror(errno));
}
