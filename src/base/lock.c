/* Brief locks are a fixed table, so that a fork can take them all. A long lock cannot be waited for: its holder may be
 * in the log function, waiting for the thread that forks. It is set up afresh at its first use in each process. */
#include "base/lock.h"

#include <stdint.h>

enum { BRIEF_BITS = 4, BRIEF_COUNT = 1 << BRIEF_BITS, CACHE_LINE = 64 };

#define FOUR(item) item, item, item, item
static struct {
  _Alignas(CACHE_LINE) pthread_mutex_t mutex;
} brief[BRIEF_COUNT] = {FOUR({PTHREAD_MUTEX_INITIALIZER}), FOUR({PTHREAD_MUTEX_INITIALIZER}),
                        FOUR({PTHREAD_MUTEX_INITIALIZER}), FOUR({PTHREAD_MUTEX_INITIALIZER})};

/* It changes only in a new child, which has one thread. */
static unsigned generation = 1;

/* ---- Forks ---- */

static void before_fork(void) {
  for (int i = 0; i < BRIEF_COUNT; ++i) pthread_mutex_lock(&brief[i].mutex);
}

static void in_parent(void) {
  for (int i = 0; i < BRIEF_COUNT; ++i) pthread_mutex_unlock(&brief[i].mutex);
}

static void in_child(void) {
  ++generation;
  in_parent();
}

/* Early, so that the handlers of those who call the library run outside these. */
__attribute__((constructor(101))) static void watch_for_forks(void) {
  pthread_atfork(before_fork, in_parent, in_child);
}

/* ---- Brief locks ---- */

static pthread_mutex_t *mutex_of(const void *object) {
  return &brief[(uintptr_t)object * UINT64_C(0x9E3779B97F4A7C15) >> (64 - BRIEF_BITS)].mutex;
}

void pnt_brief_lock(const void *object) { pthread_mutex_lock(mutex_of(object)); }

void pnt_brief_unlock(const void *object) { pthread_mutex_unlock(mutex_of(object)); }

/* ---- Long locks ---- */

static void renew(pnt_lock *lock) {
  if (atomic_load_explicit(&lock->generation, memory_order_acquire) == generation) return;
  pnt_brief_lock(lock);
  if (atomic_load_explicit(&lock->generation, memory_order_relaxed) != generation) {
    pthread_rwlock_init(&lock->inner, NULL);
    lock->was_cut_off |= lock->has_writer;
    lock->has_writer = false;
    atomic_store_explicit(&lock->generation, generation, memory_order_release);
  }
  pnt_brief_unlock(lock);
}

bool pnt_lock_write(pnt_lock *lock) {
  renew(lock);
  pthread_rwlock_wrlock(&lock->inner);
  bool was_cut_off = lock->was_cut_off;
  lock->has_writer = true;
  lock->was_cut_off = false;
  return was_cut_off;
}

void pnt_lock_read(pnt_lock *lock) {
  renew(lock);
  pthread_rwlock_rdlock(&lock->inner);
}

void pnt_unlock(pnt_lock *lock) {
  if (lock->has_writer) lock->has_writer = false; /* readers store nothing */
  pthread_rwlock_unlock(&lock->inner);
}
