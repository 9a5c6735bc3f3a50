/* The disk cache. It is only ever a short cut: whatever goes wrong with it, the caller builds afresh. */
#ifndef PNT_RUNTIME_CACHE_H
#define PNT_RUNTIME_CACHE_H

#include "base/file.h"

#include <string.h>

typedef enum pnt_cache_kind { PNT_CACHE_BINARY, PNT_CACHE_RECIPE } pnt_cache_kind;

typedef struct pnt_cache_key {
  uint64_t high, low;
} pnt_cache_key;

/* One of the things that shape an entry. */
typedef struct pnt_cache_part {
  const void *bytes;
  size_t size;
} pnt_cache_part;

static inline pnt_cache_part pnt_cache_text(const char *text) {
  return (pnt_cache_part){text, text ? strlen(text) : 0};
}

pnt_cache_key pnt_cache_key_of(const pnt_cache_part *parts, int count);

/* Gives whether there is a sound entry. */
bool pnt_cache_load(pnt_cache_kind kind, const pnt_cache_key *key, pnt_blob *contents);
void pnt_cache_store(pnt_cache_kind kind, const pnt_cache_key *key, const void *bytes, size_t size);

#endif
