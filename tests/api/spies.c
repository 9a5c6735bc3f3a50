#include "spies.h"

#include "base/context.h"
#include "base/processor.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

spy_state spies;

#define SPY(result, name, ...)                                                                                         \
  result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
  result spy_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                             \
  result spy_##name(__VA_ARGS__)

/* Relaxed, so that the spies hide no race from ThreadSanitizer. */
static void count(atomic_long *calls) { atomic_fetch_add_explicit(calls, 1, memory_order_relaxed); }

/* ---- Sabotage ---- */

static sabotage current;
static long calls_seen;
static bool has_struck;

void spies_sabotage(sabotage plan) {
  current = plan;
  calls_seen = 0;
  if (plan.calls != SPY_NOTHING) has_struck = false;
}

bool spies_have_struck(void) { return has_struck; }

static bool strikes(spied_calls kind, int cause) {
  if (current.calls != kind && (current.calls != SPY_SYSTEM || kind != SPY_WRITES)) return false;
  if (++calls_seen < current.victim || (calls_seen > current.victim && !current.is_lasting)) return false;
  has_struck = true;
  errno = cause;
  return true;
}

static bool change_fails(void) {
  bool fails = strikes(SPY_WRITES, ENOSPC);
  if (fails && current.kills) raise(SIGKILL);
  return fails;
}

/* ---- Blocks ---- */

static bool is_watching;
static const void *live[4096];
static size_t live_count;

void spies_watch_blocks(bool watches) {
  is_watching = watches;
  live_count = 0;
}

size_t spies_live_blocks(void) { return live_count; }

static void *note(void *block) {
  if (!is_watching || !block) return block;
  if (live_count == sizeof live / sizeof *live) abort();
  live[live_count++] = block;
  return block;
}

static void forget(const void *block) {
  size_t end = is_watching ? live_count : 0;
  while (end > 0 && live[end - 1] != block) --end;
  if (end > 0) live[end - 1] = live[--live_count];
}

void spies_reset(void) {
  spies.largest_aligned = 0;
  spies.denies_memfd = false;
  spies.before_process = NULL;
  spies.processor = NULL;
  spies_sabotage((sabotage){0});
  spies_watch_blocks(false);
}

/* ---- Memory ---- */

static bool allocation_fails(void) {
  count(&spies.allocations);
  return strikes(SPY_HEAP, ENOMEM);
}

SPY(void *, malloc, size_t size) { return allocation_fails() ? NULL : note(real_malloc(size)); }

SPY(void *, calloc, size_t items, size_t size) { return allocation_fails() ? NULL : note(real_calloc(items, size)); }

SPY(void *, realloc, void *block, size_t size) {
  if (allocation_fails()) return NULL;
  forget(block);
  return note(real_realloc(block, size));
}

SPY(int, posix_memalign, void **block, size_t alignment, size_t size) {
  if (allocation_fails() || (spies.largest_aligned && size > spies.largest_aligned)) return ENOMEM;
  int cause = real_posix_memalign(block, alignment, size);
  if (!cause) note(*block);
  return cause;
}

SPY(char *, strdup, const char *text) { return allocation_fails() ? NULL : note(real_strdup(text)); }

SPY(int, vasprintf, char **text, const char *format, va_list args) {
  int length = allocation_fails() ? -1 : real_vasprintf(text, format, args);
  if (length >= 0) note(*text);
  return length;
}

SPY(int, asprintf, char **text, const char *format, ...) {
  va_list args;
  va_start(args, format);
  int length = spy_vasprintf(text, format, args);
  va_end(args);
  return length;
}

SPY(void, free, void *block) {
  forget(block);
  real_free(block);
}

SPY(void *, mmap, void *place, size_t size, int protection, int flags, int fd, off_t offset) {
  void *pages = allocation_fails() ? MAP_FAILED : real_mmap(place, size, protection, flags, fd, offset);
  return pages == MAP_FAILED ? pages : note(pages);
}

SPY(int, munmap, void *pages, size_t size) {
  forget(pages);
  return real_munmap(pages, size);
}

SPY(DIR *, fdopendir, int fd) { return allocation_fails() ? NULL : real_fdopendir(fd); }

SPY(FILE *, open_memstream, char **text, size_t *size) {
  return allocation_fails() ? NULL : real_open_memstream(text, size);
}

/* No machine has that much. */
SPY(void *, pnt_alloc, pnt_ctx *ctx, size_t items, size_t size) {
  return strikes(SPY_ARENAS, ENOMEM) ? real_pnt_alloc(ctx, SIZE_MAX, 1) : real_pnt_alloc(ctx, items, size);
}

/* ---- Files ---- */

SPY(int, openat, int folder, const char *path, int flags, ...) {
  va_list args;
  va_start(args, flags);
  mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
  va_end(args);
  return (flags & O_CREAT ? change_fails() : strikes(SPY_SYSTEM, EMFILE)) ? -1 : real_openat(folder, path, flags, mode);
}

SPY(int, open, const char *path, int flags, ...) {
  va_list args;
  va_start(args, flags);
  mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
  va_end(args);
  return spy_openat(AT_FDCWD, path, flags, mode);
}

SPY(ssize_t, read, int fd, void *bytes, size_t size) {
  return strikes(SPY_SYSTEM, EIO) ? -1 : real_read(fd, bytes, size);
}

SPY(ssize_t, write, int fd, const void *bytes, size_t size) {
  if (!strikes(SPY_WRITES, ENOSPC)) return real_write(fd, bytes, size);
  real_write(fd, bytes, size / 2);
  if (current.kills) raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

/* This is where a network file system tells of a full disk. */
SPY(int, close, int fd) { return real_close(fd) != 0 || strikes(SPY_SYSTEM, EDQUOT) ? -1 : 0; }

SPY(int, renameat, int from_folder, const char *from, int to_folder, const char *to) {
  return change_fails() ? -1 : real_renameat(from_folder, from, to_folder, to);
}

SPY(int, rename, const char *from, const char *to) { return change_fails() ? -1 : real_rename(from, to); }

SPY(char *, mkdtemp, char *path) { return change_fails() ? NULL : real_mkdtemp(path); }

SPY(int, memfd_create, const char *name, unsigned flags) {
  if (!spies.denies_memfd) return strikes(SPY_SYSTEM, EMFILE) ? -1 : real_memfd_create(name, flags);
  errno = ENOSYS;
  return -1;
}

/* ---- Code ---- */

SPY(int, posix_spawn, pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
    const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
  if (strikes(SPY_SYSTEM, EAGAIN)) return EAGAIN;
  void (*hook)(void) = spies.before_process;
  count(&spies.processes);
  if (hook) hook();
  return real_posix_spawn(child, path, files, attributes, words, environment);
}

/* The loader's own failure, so that it has a message. */
SPY(void *, dlopen, const char *path, int flags) {
  return real_dlopen(strikes(SPY_SYSTEM, EMFILE) ? "/dev/null" : path, flags);
}

SPY(const pnt_processor *, pnt_processor_get, void) {
  static pnt_processor other;
  if (!spies.processor) return real_pnt_processor_get();
  other = *real_pnt_processor_get();
  snprintf(other.identity, sizeof other.identity, "%s", spies.processor);
  return &other;
}
