/* The disk cache of built binaries. It is only ever a short cut: whatever goes wrong with it, the caller compiles. */
#ifndef PNT_RUNTIME_CACHE_H
#define PNT_RUNTIME_CACHE_H

#include "abi/compile.h"
#include "base/file.h"

typedef struct pnt_cache_key {
  uint64_t high, low;
} pnt_cache_key;

/* `identity` is all that shapes the binary besides the job. */
pnt_cache_key pnt_cache_key_of(const pnt_compile_job *job, const char *identity);

/* Gives whether there is a sound entry. */
bool pnt_cache_load(const pnt_cache_key *key, pnt_blob *binary);
void pnt_cache_store(const pnt_cache_key *key, const pnt_blob *binary);

#endif
