/* Open addressing with linear probing, kept at most half full. */
#include "base/map.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define POINTER_KEY SIZE_MAX

struct pnt_map_entry {
  const void *key;
  size_t length; /* of a string key, or POINTER_KEY */
  uint64_t hash;
  void *value;
};

static struct pnt_map_entry make_key(const void *key, size_t length) {
  /* Fibonacci hashing is enough for addresses, and they are most of the keys. */
  uint64_t hash =
      length == POINTER_KEY ? (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> 32 : XXH3_64bits(key, length);
  return (struct pnt_map_entry){key, length, hash, NULL};
}

static bool same_key(const struct pnt_map_entry *a, const struct pnt_map_entry *b) {
  if (a->hash != b->hash || a->length != b->length) return false;
  return a->key == b->key || (a->length != POINTER_KEY && memcmp(a->key, b->key, a->length) == 0);
}

static struct pnt_map_entry *find(const pnt_map *map, const struct pnt_map_entry *wanted) {
  for (size_t i = wanted->hash;; ++i) {
    struct pnt_map_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->key || same_key(entry, wanted)) return entry;
  }
}

static void *get(const pnt_map *map, struct pnt_map_entry wanted) {
  return map->count ? find(map, &wanted)->value : NULL;
}

static void set(pnt_ctx *ctx, pnt_map *map, struct pnt_map_entry wanted, void *value) {
  if (2 * (map->count + 1) > map->capacity) {
    pnt_map grown = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = pnt_new_array(ctx, struct pnt_map_entry, grown.capacity);
    for (size_t i = 0; i < map->capacity; ++i)
      if (map->entries[i].key) *find(&grown, &map->entries[i]) = map->entries[i];
    *map = grown;
  }
  struct pnt_map_entry *entry = find(map, &wanted);
  if (!entry->key) {
    *entry = wanted;
    ++map->count;
  }
  entry->value = value;
}

void *pnt_map_get(const pnt_map *map, const void *key) {
  if (map->count == 0) return NULL;
  for (size_t i = make_key(key, POINTER_KEY).hash;; ++i) {
    const struct pnt_map_entry *entry = &map->entries[i & (map->capacity - 1)];
    if (entry->key == key || !entry->key) return entry->value;
  }
}

void pnt_map_set(pnt_ctx *ctx, pnt_map *map, const void *key, void *value) {
  set(ctx, map, make_key(key, POINTER_KEY), value);
}

void *pnt_map_get_name(const pnt_map *map, const char *name, size_t length) { return get(map, make_key(name, length)); }

void pnt_map_set_name(pnt_ctx *ctx, pnt_map *map, const char *name, size_t length, void *value) {
  set(ctx, map, make_key(name, length), value);
}
