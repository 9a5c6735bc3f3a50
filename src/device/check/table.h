/* A hash table from words to words that are not zero, which takes at most 26 bytes an entry while it grows. pnt_map
 * will not do: it cannot give memory back. */
#ifndef PNT_DEVICE_CHECK_TABLE_H
#define PNT_DEVICE_CHECK_TABLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct check_entry {
  uint64_t key;   /* 0 if it was never used */
  uint64_t value; /* 0 if it is not in use */
} check_entry;

typedef struct check_shard {
  check_entry *entries;
  size_t capacity, used, live;
} check_shard;

/* Each shard grows by itself, so the whole is never held twice. Zeroed, it is empty. */
enum { CHECK_SHARD_BITS = 5, CHECK_SHARDS = 1 << CHECK_SHARD_BITS };
typedef struct check_table {
  check_shard shards[CHECK_SHARDS];
} check_table;

struct check_run;

/* 0 if the key is absent. */
uint64_t pnt_table_get(const check_table *table, uint64_t key);
/* The key's entry, for one pnt_table_put. A value of 0 removes the key. */
check_entry *pnt_table_reserve(struct check_run *run, check_table *table, uint64_t key);
void pnt_table_put(check_table *table, check_entry *entry, uint64_t value);
static inline void pnt_table_set(struct check_run *run, check_table *table, uint64_t key, uint64_t value) {
  pnt_table_put(table, pnt_table_reserve(run, table, key), value);
}
void pnt_table_free(check_table *table);

#endif
