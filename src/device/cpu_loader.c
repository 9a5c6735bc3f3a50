/* The loader only takes a path. It is given that of an anonymous file, so that no disk is needed and no other process
 * can change the code. */
#include "device/cpu_loader.h"

#include "base/temporary.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Forks ----
 * A child that is forked while another thread is in the loader has its lists half changed, and the C library ends it at
 * its next load. So a fork waits. Loads only read this lock: one may come from a constructor, which the loader runs
 * under its own. */

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void before_fork(void) { pthread_rwlock_wrlock(&gate); }

static void in_parent(void) { pthread_rwlock_unlock(&gate); }

static void in_child(void) { pthread_rwlock_init(&gate, NULL); }

/* After those of base/lock.c, so that a fork holds no brief lock while it waits here. */
__attribute__((constructor(102))) static void watch_for_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}

static void *open_path(const char *path) {
  pthread_rwlock_rdlock(&gate);
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  pthread_rwlock_unlock(&gate);
  return library;
}

void pnt_cpu_library_close(void *library) {
  pthread_rwlock_rdlock(&gate);
  dlclose(library);
  pthread_rwlock_unlock(&gate);
}

/* ---- Files ---- */

/* The loader hands back a library that it already has under the same path, and descriptors are reused. So the path
 * spells out the file's inode number, which is not, in steps that lead nowhere: "/." for a one and "//" for a zero. It
 * names the process by number so that a debugger, which reads the path too, does not open a descriptor of its own. */
static bool name_descriptor(int fd, char *path, size_t size) {
  struct stat file;
  char process[24] = "";
  if (fstat(fd, &file) != 0 || readlink("/proc/self", process, sizeof process - 1) < 0) return false;
  char steps[16 * sizeof file.st_ino + 1] = "";
  char *end = steps;
  for (ino_t bits = file.st_ino; bits; bits >>= 1) end = stpcpy(end, bits & 1 ? "/." : "//");
  snprintf(path, size, "/proc/%s/fd%s/%d", process, steps, fd);
  return true;
}

static void *open_from_memory(const pnt_blob *binary) {
  int fd = memfd_create("pantile-kernel", MFD_CLOEXEC);
  if (fd < 0) return NULL;
  char path[256];
  bool is_ready = pnt_write_all(fd, binary->bytes, binary->size) && name_descriptor(fd, path, sizeof path);
  void *library = is_ready ? open_path(path) : NULL;
  close(fd);
  return library;
}

/* perf reads a program's files after it has ended, and a debugger that attaches reads them late. perf sets this
 * variable for the programs that it starts. */
static bool keeps_files(void) {
  const char *keep = getenv("PANTILE_KEEP");
  return keep && *keep ? strcmp(keep, "0") != 0 : getenv("PERF_BUILDID_DIR") != NULL;
}

/* Also for systems without /proc, or that do not let anonymous files run. */
static pnt_status open_from_file(const pnt_blob *binary, bool keep, void **library) {
  char folder[PNT_FOLDER_MAX];
  char path[PNT_FOLDER_MAX + 16];
  PNT_TRY(pnt_temporary_folder("pantile-load", folder));
  snprintf(path, sizeof path, "%s/kernel.so", folder);
  pnt_status status = pnt_file_write(path, binary->bytes, binary->size);
  if (status == PNT_OK) *library = open_path(path);
  if (status == PNT_OK && !*library) status = pnt_fail(PNT_ERROR_DEVICE, "cannot load a built kernel: %s", dlerror());
  if (status == PNT_OK && keep) return PNT_OK;
  unlink(path);
  rmdir(folder);
  return status;
}

pnt_status pnt_cpu_library_open(const pnt_blob *binary, void **library) {
  if (keeps_files() && open_from_file(binary, true, library) == PNT_OK) return PNT_OK;
  *library = open_from_memory(binary);
  return *library ? PNT_OK : open_from_file(binary, false, library);
}
