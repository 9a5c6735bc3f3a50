#include "runtime/cache_folder.h"

#include "base/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The places that are tried, in order, unless PANTILE_CACHE_DIR is set. */
enum { IN_XDG, IN_HOME, IN_TEMPORARY, PLACES };

bool pnt_cache_is_private(const struct stat *info) {
  return (info->st_uid == geteuid() || info->st_uid == 0) && !(info->st_mode & (S_IWGRP | S_IWOTH));
}

/* ---- One folder. These set errno when they fail, and leave the path in `folder`. ---- */

static int make_and_open(char *path, int flags) {
  flags |= O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  int fd = open(path, flags);
  if (fd >= 0 || errno != ENOENT) return fd;
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  if (mkdir(path, 0700) != 0 && errno != EEXIST) return -1;
  return open(path, flags);
}

static bool open_private(pnt_cache_folder *folder, const char *base, const char *below, int flags) {
  errno = ENAMETOOLONG;
  if (snprintf(folder->path, sizeof folder->path, "%s%s", base, below) >= (int)sizeof folder->path) return false;
  folder->fd = make_and_open(folder->path, flags);
  if (folder->fd < 0) return false;
  struct stat info;
  if (fstat(folder->fd, &info) == 0 && pnt_cache_is_private(&info)) return true;
  close(folder->fd);
  errno = EPERM;
  return false;
}

/* In a folder that others can write to, each user has one of their own. A link of that name could be anyone's. */
static bool open_in_common(pnt_cache_folder *folder, const char *common) {
  char own[32];
  snprintf(own, sizeof own, "/pantile-%lu", (unsigned long)geteuid());
  return open_private(folder, common, own, O_NOFOLLOW);
}

/* Under sudo the variable may name another user's folder, where nothing must be made that they cannot enter. */
static bool open_below(pnt_cache_folder *folder, const char *variable, const char *below) {
  const char *base = getenv(variable);
  struct stat info;
  if (!base || base[0] != '/' || (stat(base, &info) == 0 && info.st_uid != geteuid() && info.st_uid != 0)) return false;
  return open_private(folder, base, below, 0);
}

/* ---- The choice ---- */

static bool open_place(int place, pnt_cache_folder *folder) {
  switch (place) {
  case IN_XDG: return open_below(folder, "XDG_CACHE_HOME", "/pantile");
  case IN_HOME: return open_below(folder, "HOME", "/.cache/pantile");
  default: return open_in_common(folder, pnt_temporary_root());
  }
}

bool pnt_cache_folder_next(int *cursor, pnt_cache_folder *folder) {
  const char *chosen = getenv("PANTILE_CACHE_DIR");
  if (*cursor == 0 && chosen && *chosen) {
    *cursor = PLACES;
    return open_private(folder, chosen, "", 0) || (errno == EPERM && open_in_common(folder, chosen));
  }
  while (*cursor < PLACES) {
    if (!open_place((*cursor)++, folder)) continue;
    if (faccessat(folder->fd, ".", W_OK, AT_EACCESS) == 0) *cursor = PLACES;
    return true;
  }
  return false;
}

pnt_status pnt_cache_folder_open(pnt_cache_folder *folder) {
  for (int cursor = 0; pnt_cache_folder_next(&cursor, folder); close(folder->fd))
    if (cursor == PLACES) return PNT_OK;
  return pnt_fail(PNT_ERROR_FILE, "cannot use %s as the cache folder: %s", folder->path,
                  errno == EPERM ? "others can write to it" : strerror(errno));
}
