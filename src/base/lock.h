/* Locks that survive a fork, whose child has the locks of all its parent's threads and only one of the threads. */
#ifndef PNT_BASE_LOCK_H
#define PNT_BASE_LOCK_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* For a few statements that take no other lock, and call neither a driver nor the log. Any address names such a lock,
 * and a fork waits until none is held. */
void pnt_brief_lock(const void *object);
void pnt_brief_unlock(const void *object);

/* For work of any length. A fork does not wait for it, and the child finds it free. Zeroed, it is ready, and it needs
 * no freeing. */
typedef struct pnt_lock {
  pthread_rwlock_t inner;
  atomic_uint generation; /* of the process that set `inner` up */
  bool has_writer, was_cut_off;
} pnt_lock;

/* Gives true, once, if a fork cut off the last writer, whose changes may then be half done. */
bool pnt_lock_write(pnt_lock *lock);
void pnt_lock_read(pnt_lock *lock);
void pnt_unlock(pnt_lock *lock);

#endif
