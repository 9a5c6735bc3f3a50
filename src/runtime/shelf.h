/* Idle things that any thread may take and put back. The first needs no lock, and usually there is only one. */
#ifndef PNT_RUNTIME_SHELF_H
#define PNT_RUNTIME_SHELF_H

#include "base/lock.h"

/* The first member of whatever goes on a shelf. */
typedef struct pnt_shelved {
  struct pnt_shelved *next;
} pnt_shelved;

/* Zeroed, it is empty. */
typedef struct pnt_shelf {
  _Atomic(pnt_shelved *) first;
  pnt_shelved *others;
} pnt_shelf;

/* NULL if it is empty. */
static inline void *pnt_shelf_take(pnt_shelf *shelf) {
  pnt_shelved *item = atomic_exchange_explicit(&shelf->first, NULL, memory_order_acquire);
  if (item) return item;
  pnt_brief_lock(shelf);
  item = shelf->others;
  if (item) shelf->others = item->next;
  pnt_brief_unlock(shelf);
  return item;
}

static inline void pnt_shelf_put(pnt_shelf *shelf, pnt_shelved *item) {
  pnt_shelved *none = NULL;
  if (atomic_compare_exchange_strong_explicit(&shelf->first, &none, item, memory_order_release, memory_order_relaxed))
    return;
  pnt_brief_lock(shelf);
  item->next = shelf->others;
  shelf->others = item;
  pnt_brief_unlock(shelf);
}

#endif
