#include "base/temporary.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *pnt_temporary_root(void) {
  const char *chosen = getenv("TMPDIR");
  return chosen && chosen[0] == '/' && strlen(chosen) < PNT_FOLDER_MAX / 2 && access(chosen, W_OK | X_OK) == 0 ? chosen
                                                                                                               : "/tmp";
}

pnt_status pnt_temporary_folder(const char *prefix, char path[PNT_FOLDER_MAX]) {
  const char *root = pnt_temporary_root();
  snprintf(path, PNT_FOLDER_MAX, "%s/%s-XXXXXX", root, prefix);
  if (mkdtemp(path)) return PNT_OK;
  return pnt_fail(PNT_ERROR_FILE, "cannot make a folder in %s: %s; set TMPDIR to a folder that can be written to", root,
                  strerror(errno));
}
