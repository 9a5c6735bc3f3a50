/* Hash tables in a context, keyed by pointers or by strings. Zeroed, a table is empty; one table has one kind of key.
 */
#ifndef PNT_BASE_MAP_H
#define PNT_BASE_MAP_H

#include "base/context.h"

typedef struct pnt_map {
  struct pnt_map_entry *entries;
  size_t count, capacity;
} pnt_map;

/* A key that was never set gives NULL; setting NULL is how to remove one. */
void *pnt_map_get(const pnt_map *map, const void *key);
void pnt_map_set(pnt_ctx *ctx, pnt_map *map, const void *key, void *value);

/* The table keeps the `name` pointer, not a copy. */
void *pnt_map_get_name(const pnt_map *map, const char *name, size_t length);
void pnt_map_set_name(pnt_ctx *ctx, pnt_map *map, const char *name, size_t length, void *value);

#endif
