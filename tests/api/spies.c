#include "spies.h"

#include <errno.h>
#include <spawn.h>

spy_state spies;

#define SPY(result, name, ...)                                                                                         \
  result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
  result spy_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                             \
  result spy_##name(__VA_ARGS__)

static bool allocation_fails(void) {
  if (++spies.allocations != spies.failing_allocation) return false;
  errno = ENOMEM;
  return true;
}

SPY(void *, malloc, size_t size) { return allocation_fails() ? NULL : real_malloc(size); }

SPY(void *, calloc, size_t count, size_t size) { return allocation_fails() ? NULL : real_calloc(count, size); }

SPY(void *, realloc, void *block, size_t size) { return allocation_fails() ? NULL : real_realloc(block, size); }

SPY(int, posix_memalign, void **block, size_t alignment, size_t size) {
  if (allocation_fails() || (spies.largest_aligned && size > spies.largest_aligned)) return ENOMEM;
  return real_posix_memalign(block, alignment, size);
}

SPY(int, posix_spawn, pid_t *child, const char *path, const posix_spawn_file_actions_t *files,
    const posix_spawnattr_t *attributes, char *const *words, char *const *environment) {
  void (*hook)(void) = spies.before_process;
  ++spies.processes;
  if (hook) hook();
  return real_posix_spawn(child, path, files, attributes, words, environment);
}

SPY(int, memfd_create, const char *name, unsigned flags) {
  if (!spies.denies_memfd) return real_memfd_create(name, flags);
  errno = ENOSYS;
  return -1;
}
