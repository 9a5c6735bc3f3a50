/* Idle things that any thread may take and put back. The first needs no lock, and usually there is only one. */
#ifndef PNT_RUNTIME_SHELF_H
#define PNT_RUNTIME_SHELF_H

#include <pthread.h>
#include <stdatomic.h>

/* The first member of whatever goes on a shelf. */
typedef struct pnt_shelved {
  struct pnt_shelved *next;
} pnt_shelved;

typedef struct pnt_shelf {
  _Atomic(pnt_shelved *) first;
  pthread_mutex_t lock;
  pnt_shelved *others;
} pnt_shelf;

/* The shelf is zeroed. */
static inline void pnt_shelf_init(pnt_shelf *shelf) { pthread_mutex_init(&shelf->lock, NULL); }
/* The shelf is empty. */
static inline void pnt_shelf_destroy(pnt_shelf *shelf) { pthread_mutex_destroy(&shelf->lock); }

/* NULL if it is empty. */
static inline void *pnt_shelf_take(pnt_shelf *shelf) {
  pnt_shelved *item = atomic_exchange_explicit(&shelf->first, NULL, memory_order_acquire);
  if (item) return item;
  pthread_mutex_lock(&shelf->lock);
  item = shelf->others;
  if (item) shelf->others = item->next;
  pthread_mutex_unlock(&shelf->lock);
  return item;
}

static inline void pnt_shelf_put(pnt_shelf *shelf, pnt_shelved *item) {
  pnt_shelved *none = NULL;
  if (atomic_compare_exchange_strong_explicit(&shelf->first, &none, item, memory_order_release, memory_order_relaxed))
    return;
  pthread_mutex_lock(&shelf->lock);
  item->next = shelf->others;
  shelf->others = item;
  pthread_mutex_unlock(&shelf->lock);
}

#endif
