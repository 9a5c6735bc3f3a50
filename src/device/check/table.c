/* Open addressing with linear probing. A removed key keeps its place until its shard is rebuilt. */
#include "device/check/run.h"

enum { LEAST_CAPACITY = 16, LEAST_TO_SHRINK = 4096 };

static uint64_t hash_of(uint64_t key) {
  uint64_t hash = key * UINT64_C(0x9E3779B97F4A7C15);
  return (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
}

static size_t shard_of(uint64_t key) { return hash_of(key) >> (64 - CHECK_SHARD_BITS); }

/* The key's entry, or the unused one where it would go. */
static check_entry *probe(const check_shard *shard, uint64_t key) {
  size_t at = (hash_of(key) << CHECK_SHARD_BITS >> 32) * shard->capacity >> 32;
  while (shard->entries[at].key && shard->entries[at].key != key) at = at + 1 < shard->capacity ? at + 1 : 0;
  return &shard->entries[at];
}

static void rebuild(check_run *run, check_shard *shard) {
  check_shard old = *shard;
  size_t capacity = LEAST_CAPACITY + old.live * 8 / 5;
  *shard = (check_shard){pnt_check_map_pages(run, capacity * sizeof(check_entry)), capacity, old.live, old.live};
  for (size_t i = 0; i < old.capacity; ++i)
    if (old.entries[i].value) *probe(shard, old.entries[i].key) = old.entries[i];
  pnt_check_unmap_pages(old.entries, old.capacity * sizeof(check_entry));
}

uint64_t pnt_table_get(const check_table *table, uint64_t key) {
  const check_shard *shard = &table->shards[shard_of(key)];
  return shard->live ? probe(shard, key)->value : 0;
}

check_entry *pnt_table_reserve(check_run *run, check_table *table, uint64_t key) {
  check_shard *shard = &table->shards[shard_of(key)];
  bool is_full = shard->used * 5 >= shard->capacity * 4;
  if (is_full || (shard->capacity >= LEAST_TO_SHRINK && shard->live * 3 < shard->capacity)) rebuild(run, shard);
  check_entry *entry = probe(shard, key);
  shard->used += !entry->key;
  entry->key = key;
  return entry;
}

void pnt_table_put(check_table *table, check_entry *entry, uint64_t value) {
  check_shard *shard = &table->shards[shard_of(entry->key)];
  shard->live = shard->live + (value != 0) - (entry->value != 0);
  entry->value = value;
}

void pnt_table_free(check_table *table) {
  for (int i = 0; i < CHECK_SHARDS; ++i)
    pnt_check_unmap_pages(table->shards[i].entries, table->shards[i].capacity * sizeof(check_entry));
}
