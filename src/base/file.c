#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MAX_STREAM_BYTES = 256 << 20 }; /* of a pipe or a device, which may have no end */

static pnt_status fail_with(int cause, const char *verb, const char *path) {
  pnt_error_set("cannot %s %s: %s", verb, path, strerror(cause));
  errno = cause;
  return cause == ENOMEM ? PNT_ERROR_MEMORY : PNT_ERROR_FILE;
}

/* Gives 0 or an errno. The size from fstat is only a hint, because pipes and /proc report none. */
static int read_all(int fd, pnt_blob *contents) {
  struct stat info;
  size_t capacity = fstat(fd, &info) == 0 && info.st_size > 0 ? (size_t)info.st_size + 2 : 4096;
  for (bool has_grown = false;; capacity *= 2, has_grown = true) {
    if (has_grown && capacity > MAX_STREAM_BYTES) return EFBIG;
    char *grown = realloc(contents->bytes, capacity);
    if (!grown) return ENOMEM;
    contents->bytes = grown;
    while (contents->size + 1 < capacity) {
      ssize_t got = read(fd, grown + contents->size, capacity - 1 - contents->size);
      if (got < 0 && errno != EINTR) return errno;
      if (got > 0) contents->size += (size_t)got;
      grown[contents->size] = '\0';
      if (got == 0) return 0;
    }
  }
}

pnt_status pnt_file_read(const char *path, pnt_blob *contents) {
  *contents = (pnt_blob){0};
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return fail_with(errno, "read", path);
  int cause = read_all(fd, contents);
  close(fd);
  if (!cause) return PNT_OK;
  free(contents->bytes);
  *contents = (pnt_blob){0};
  return fail_with(cause, "read", path);
}

/* A write past `ulimit -f`, or to a pipe with no reader, also sends this thread a signal that would end the process. */
bool pnt_write_all(int fd, const void *bytes, size_t size) {
  sigset_t fatal, before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGXFSZ);
  sigaddset(&fatal, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &fatal, &before);
  int cause = 0;
  for (size_t done = 0; done < size && !cause;) {
    ssize_t put = write(fd, (const char *)bytes + done, size - done);
    if (put >= 0) done += (size_t)put;
    else if (errno != EINTR) cause = errno;
  }
  if (cause == EFBIG || cause == EPIPE) sigtimedwait(&fatal, NULL, &(struct timespec){0});
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  errno = cause;
  return !cause;
}

/* Gives 0 or an errno. */
static int write_and_close(int fd, const void *bytes, size_t size) {
  if (fd < 0) return errno;
  int cause = pnt_write_all(fd, bytes, size) ? 0 : errno;
  return close(fd) != 0 && !cause ? errno : cause;
}

pnt_status pnt_file_write(const char *path, const void *bytes, size_t size) {
  int cause = write_and_close(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), bytes, size);
  return cause ? fail_with(cause, "write", path) : PNT_OK;
}

pnt_status pnt_file_replace(const char *path, const void *bytes, size_t size) {
  /* A rename would replace a device, a pipe or a link itself. */
  struct stat info;
  char real[PATH_MAX];
  if (stat(path, &info) == 0 && !S_ISREG(info.st_mode)) return pnt_file_write(path, bytes, size);
  const char *target = realpath(path, real) ? real : path;

  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  char draft[PATH_MAX + 64];
  snprintf(draft, sizeof draft, "%s.%ld.%ld", target, (long)getpid(), now.tv_nsec);
  int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  int cause = write_and_close(fd, bytes, size);
  if (!cause && rename(draft, target) != 0) cause = errno;
  if (cause && fd >= 0) unlink(draft);
  return cause ? fail_with(cause, "write", path) : PNT_OK;
}
