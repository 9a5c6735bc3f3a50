/* Where stamps are kept, so that the shadow stays in proportion to the bytes that a kernel touches.
 *
 * A memory has an array of cells, one for each granule, which is mapped but takes no room until it is written. A page
 * of it is *dense*, and used, if a quarter of its cells are needed or if the pages that are in use have earned the
 * room. The cells of other pages stay zero, and their values are in a hash table under their addresses.
 *
 * The stamps after a granule's first are in a *pile*, which a few neighbours share and which is in the same table. Few
 * granules have one, and a pile in a buffer seldom outlasts its team. */
#include "device/check/run.h"

#include <stdlib.h>
#include <string.h>

enum {
  PAGE_BYTES = CHECK_PAGE_CELLS * sizeof(pnt_stamp),
  FIRST_CREDIT = 64 * PAGE_BYTES,
  PILE_CELLS = 32,
  PILE_KEY = 1 /* is added to the address of the first cell */
};

typedef struct pile {
  check_memory *memory;
  size_t first; /* granule */
  int depth;
  bool is_listed;                 /* in team_piles */
  pnt_stamp layers[][PILE_CELLS]; /* a granule's stamps end at the first zero */
} pile;

static size_t granules_of(const check_memory *memory) { return (memory->bytes >> memory->shift) + 1; }
static size_t pages_of(const check_memory *memory) { return (granules_of(memory) - 1) / CHECK_PAGE_CELLS + 1; }
static size_t cell_bytes(const check_memory *memory) { return granules_of(memory) * sizeof(pnt_stamp); }
static uint64_t cell_key(const check_memory *memory, size_t granule) { return (uintptr_t)&memory->cells[granule]; }

static size_t page_end(const check_memory *memory, size_t page) {
  return page + 1 < pages_of(memory) ? (page + 1) * CHECK_PAGE_CELLS : granules_of(memory);
}

static bool is_dense(const check_memory *memory, size_t page) {
  return !memory->pages || memory->pages[page] == CHECK_DENSE;
}

/* ---- Cells ---- */

pnt_stamp pnt_shadow_cell(const check_run *run, const check_memory *memory, size_t granule) {
  if (is_dense(memory, granule / CHECK_PAGE_CELLS)) return memory->cells[granule];
  return pnt_table_get(&run->table, cell_key(memory, granule));
}

static void make_dense(check_run *run, check_memory *memory, size_t page) {
  pnt_check_advise(memory->cells, cell_bytes(memory), page * PAGE_BYTES, PAGE_BYTES, true);
  int left = memory->pages[page];
  memory->pages[page] = CHECK_DENSE;
  for (size_t granule = page * CHECK_PAGE_CELLS; left > 0; ++granule) {
    memory->cells[granule] = pnt_table_get(&run->table, cell_key(memory, granule));
    if (!memory->cells[granule]) continue;
    pnt_table_set(run, &run->table, cell_key(memory, granule), 0);
    --left;
  }
}

static void set_cell(check_run *run, check_memory *memory, size_t granule, pnt_stamp cell) {
  size_t page = granule / CHECK_PAGE_CELLS;
  if (!is_dense(memory, page) && run->credit >= PAGE_BYTES) {
    run->credit -= PAGE_BYTES;
    make_dense(run, memory, page);
  }
  if (is_dense(memory, page)) {
    if (!memory->cells[granule]) pnt_shadow_claim(run, memory, &memory->cells[granule]);
    memory->cells[granule] = cell;
    return;
  }
  bool is_new = !pnt_table_get(&run->table, cell_key(memory, granule));
  pnt_table_set(run, &run->table, cell_key(memory, granule), cell);
  if (is_new && ++memory->pages[page] == CHECK_PAGE_CELLS / 4) {
    /* Its other cells would earn credit for room that was never paid for. */
    run->credit -= PAGE_BYTES * 3 / 4;
    make_dense(run, memory, page);
  }
}

/* ---- Piles ---- */

static uint64_t pile_key(const check_memory *memory, size_t granule) {
  return cell_key(memory, granule - granule % PILE_CELLS) + PILE_KEY;
}

static pile *as_pile(uint64_t value) {
  return (pile *)value; /* NOLINT(performance-no-int-to-ptr): the table holds words */
}

static pile *deepen(check_run *run, check_memory *memory, size_t granule, pile *old, int depth) {
  int had = old ? old->depth : 0;
  /* Once the pile has moved, entering it must not fail. */
  check_entry *entry = pnt_table_reserve(run, &run->table, pile_key(memory, granule));
  pile *grown = pnt_check_resize(run, old, sizeof(pile) + (size_t)depth * sizeof *grown->layers);
  pnt_table_put(&run->table, entry, (uintptr_t)grown);
  if (!had) *grown = (pile){.memory = memory, .first = granule - granule % PILE_CELLS};
  memset(grown->layers[had], 0, (size_t)(depth - had) * sizeof *grown->layers);
  grown->depth = depth;
  return grown;
}

static void drop_pile(check_run *run, uint64_t key) {
  pile *dropped = as_pile(pnt_table_get(&run->table, key));
  if (!dropped) return;
  pnt_table_set(run, &run->table, key, 0);
  free(dropped);
}

void pnt_shadow_load(const check_run *run, const check_memory *memory, size_t granule, check_stamps *stamps) {
  pnt_stamp cell = stamps->items[0] = pnt_shadow_cell(run, memory, granule);
  stamps->count = cell != 0;
  if (!(cell & PNT_STAMP_MORE)) return;
  const pile *rest = as_pile(pnt_table_get(&run->table, pile_key(memory, granule)));
  for (int layer = 0; layer < rest->depth && rest->layers[layer][granule % PILE_CELLS]; ++layer)
    stamps->items[stamps->count++] = rest->layers[layer][granule % PILE_CELLS];
}

void pnt_shadow_store(check_run *run, check_memory *memory, size_t granule, const check_stamps *stamps) {
  int more = stamps->count - 1;
  set_cell(run, memory, granule, (stamps->items[0] & ~(pnt_stamp)PNT_STAMP_MORE) | (more ? PNT_STAMP_MORE : 0));
  if (!more) return;
  pile *rest = as_pile(pnt_table_get(&run->table, pile_key(memory, granule)));
  if (!rest || rest->depth < more) rest = deepen(run, memory, granule, rest, more);
  for (int layer = 0; layer <= more && layer < rest->depth; ++layer)
    rest->layers[layer][granule % PILE_CELLS] = layer < more ? stamps->items[1 + layer] : 0;
  if (rest->is_listed || memory->storage) return;
  run->team_piles =
      pnt_check_grow(run, run->team_piles, run->team_pile_count, &run->team_pile_capacity, sizeof *run->team_piles);
  run->team_piles[run->team_pile_count++] = pile_key(memory, granule);
  rest->is_listed = true;
}

/* Later teams are unordered with all of these stamps, so a write stands for every one, and else one of each action for
 * the others. Gives whether two are left. */
static bool thin_out(check_run *run, check_memory *memory, size_t granule) {
  check_stamps stamps;
  pnt_shadow_load(run, memory, granule, &stamps);
  if (stamps.count < 2) return false;
  pnt_stamp earliest[PNT_ACTION_ATOMIC + 1] = {0};
  for (int i = 0; i < stamps.count; ++i) {
    pnt_stamp stamp = stamps.items[i] & ~CHECK_CELL_FLAGS, *kept = &earliest[pnt_stamp_action(stamp) >> PNT_SITE_BITS];
    if (!*kept || stamp < *kept) *kept = stamp;
  }
  stamps.count = 0;
  for (int action = PNT_ACTION_READ; action <= PNT_ACTION_ATOMIC; ++action)
    if (earliest[action] && (action == PNT_ACTION_WRITE || !earliest[PNT_ACTION_WRITE]))
      stamps.items[stamps.count++] = earliest[action];
  pnt_shadow_store(run, memory, granule, &stamps);
  return stamps.count > 1;
}

void pnt_shadow_end_team(check_run *run) {
  for (size_t i = 0; i < run->team_pile_count; ++i) {
    pile *rest = as_pile(pnt_table_get(&run->table, run->team_piles[i]));
    if (!rest || !rest->is_listed) continue;
    bool is_needed = false;
    for (size_t k = 0; k < PILE_CELLS; ++k)
      if (rest->layers[0][k]) is_needed |= thin_out(run, rest->memory, rest->first + k);
    rest->is_listed = false;
    if (!is_needed) drop_pile(run, run->team_piles[i]);
  }
  run->team_pile_count = 0;
}

/* ---- The size of a granule ---- */

static void free_cells(check_memory *memory) {
  pnt_check_unmap_pages(memory->cells, cell_bytes(memory));
  pnt_check_unmap_pages(memory->pages, pages_of(memory) * sizeof *memory->pages);
}

static void split_page(check_run *run, check_memory *memory, const check_memory *old, size_t page) {
  int split = old->shift - memory->shift;
  size_t end = page_end(old, page);
  for (size_t granule = page * CHECK_PAGE_CELLS; granule < end; ++granule) {
    check_stamps stamps;
    pnt_shadow_load(run, old, granule, &stamps);
    for (size_t part = granule << split; stamps.count && part >> split == granule && part < granules_of(memory); ++part)
      pnt_shadow_store(run, memory, part, &stamps);
    if (stamps.count && !is_dense(old, page)) pnt_table_set(run, &run->table, cell_key(old, granule), 0);
    if ((granule + 1) % PILE_CELLS == 0 || granule + 1 == end) drop_pile(run, pile_key(old, granule));
  }
  pnt_check_advise(old->cells, cell_bytes(old), page * PAGE_BYTES, PAGE_BYTES, false);
}

/* The old cells are listed as a memory of their own until they are copied, in case memory runs out. */
void pnt_shadow_fit(check_run *run, check_memory *memory, uint64_t boundaries) {
  int shift = __builtin_ctzl(boundaries | 1U << memory->shift);
  if (memory->cells && shift == memory->shift) return;
  check_memory *old = pnt_memory_over(run, memory->base, memory->bytes);
  old->shift = memory->shift;
  old->cells = memory->cells;
  old->pages = memory->pages;
  memory->cells = NULL;
  memory->pages = NULL;

  memory->shift = shift;
  memory->cells = pnt_check_map_pages(run, cell_bytes(memory));
  if (pages_of(memory) > 1) memory->pages = pnt_check_map_pages(run, pages_of(memory) * sizeof *memory->pages);
  for (size_t page = 0; old->cells && page < pages_of(old); ++page)
    if (!old->pages || old->pages[page]) split_page(run, memory, old, page);
  run->memories = old->next;
  free_cells(old);
  pnt_objects_follow_shadow(run, memory);
}

/* ---- The whole ---- */

void pnt_shadow_start(check_run *run) { run->credit = FIRST_CREDIT; }

static size_t visit_stamps(check_run *run, const pnt_stamp *stamps, size_t count,
                           void (*visit)(check_run *run, pnt_stamp stamp)) {
  for (size_t i = 0; i < count; ++i)
    if (stamps[i]) visit(run, stamps[i]);
  return count;
}

size_t pnt_shadow_visit(check_run *run, void (*visit)(check_run *run, pnt_stamp stamp)) {
  size_t count = 0;
  for (const check_memory *memory = run->memories; memory; memory = memory->next)
    for (size_t page = 0; memory->cells && page < pages_of(memory); ++page, ++count) {
      size_t first = page * CHECK_PAGE_CELLS;
      if (is_dense(memory, page))
        count += visit_stamps(run, &memory->cells[first], page_end(memory, page) - first, visit);
    }
  for (const check_shard *shard = run->table.shards; shard < run->table.shards + CHECK_SHARDS; ++shard)
    for (size_t i = 0; i < shard->capacity; ++i, ++count) {
      check_entry entry = shard->entries[i];
      const pile *rest = entry.key & PILE_KEY ? as_pile(entry.value) : NULL;
      if (!rest && entry.value) visit(run, entry.value);
      for (int layer = 0; rest && layer < rest->depth; ++layer)
        count += visit_stamps(run, rest->layers[layer], PILE_CELLS, visit);
    }
  return count;
}

void pnt_shadow_free(check_run *run) {
  for (check_memory *memory = run->memories; memory; memory = memory->next) free_cells(memory);
  for (const check_shard *shard = run->table.shards; shard < run->table.shards + CHECK_SHARDS; ++shard)
    for (size_t i = 0; i < shard->capacity; ++i)
      if (shard->entries[i].key & PILE_KEY) free(as_pile(shard->entries[i].value));
  pnt_table_free(&run->table);
  free(run->team_piles);
}
