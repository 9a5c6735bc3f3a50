/* Packs arrays with lifetimes into as few bytes as it can. The best packing is NP-hard, so two cheap ones are tried.
 *
 * The first takes the most aligned and largest arrays first, each at the lowest offset free for its whole life; arrays
 * that all live together then need no padding. If that ends above the most bytes that are live at once, the second goes
 * in order of time and uses both ends of that many bytes, which is exact for a pipeline whose stages differ in size. */
#include "plan/planner.h"

typedef struct packer {
  const ir_array *arrays;
  pnt_item *items;
  int *order;  /* in which they are placed */
  int *placed; /* by offset */
  int count;
} packer;

static int64_t align_up(int64_t offset, int align) {
  return offset > PNT_TOO_LARGE - align ? PNT_TOO_LARGE : (offset + align - 1) & -(int64_t)align;
}

/* A size that is a multiple of 16 keeps what follows fit for vector loads, so it counts as that alignment. */
static int64_t grain_of(const pnt_item *item) { return pnt_max(item->align, pnt_min(item->bytes & -item->bytes, 16)); }

static bool goes_before(const packer *k, int a, int b, bool by_time) {
  const pnt_item *x = &k->items[a], *y = &k->items[b];
  int first_a = k->arrays[a].first, first_b = k->arrays[b].first;
  if (by_time && x->meets_all != y->meets_all) return x->meets_all;
  if (by_time && !x->meets_all) return first_a < first_b;
  if (grain_of(x) != grain_of(y)) return grain_of(x) > grain_of(y);
  return x->bytes != y->bytes ? x->bytes > y->bytes : first_a < first_b;
}

static void sort(packer *k, bool by_time) {
  for (int i = 1; i < k->count; i++) {
    int moving = k->order[i], j = i;
    for (; j > 0 && goes_before(k, moving, k->order[j - 1], by_time); j--) k->order[j] = k->order[j - 1];
    k->order[j] = moving;
  }
}

/* The lowest offset from `from` on where an array is clear of the first `done` that have been placed. */
static int64_t first_fit(const packer *k, int done, int array, int64_t from) {
  const pnt_item *item = &k->items[array];
  int64_t offset = align_up(from, item->align);
  for (int i = 0; i < done; i++) {
    const pnt_item *other = &k->items[k->placed[i]];
    if (!pnt_arrays_meet(&k->arrays[array], &k->arrays[k->placed[i]])) continue;
    if (pnt_size_add(offset, item->bytes) <= other->offset) break;
    offset = pnt_max(offset, align_up(pnt_size_add(other->offset, other->bytes), item->align));
  }
  return offset;
}

/* With a `ceiling`, an array that cannot lie on the floor hangs from there if it can. */
static int64_t place_all(packer *k, int64_t ceiling) {
  int64_t end = 0, floor = 0;
  for (int done = 0; done < k->count; done++) {
    int array = k->order[done], at = done;
    pnt_item *item = &k->items[array];
    item->offset = first_fit(k, done, array, 0);
    if (ceiling > 0 && item->meets_all) floor = pnt_max(floor, item->offset + item->bytes);
    if (ceiling > 0 && !item->meets_all && item->offset > align_up(floor, item->align)) {
      int64_t top = align_up(ceiling - item->bytes, item->align);
      if (first_fit(k, done, array, top) == top) item->offset = top;
    }
    for (; at > 0 && k->items[k->placed[at - 1]].offset > item->offset; at--) k->placed[at] = k->placed[at - 1];
    k->placed[at] = array;
    end = pnt_max(end, pnt_size_add(item->offset, item->bytes));
  }
  return end;
}

/* The most bytes that are live at once, with padding. It also marks the arrays that meet every other. */
static int64_t most_live(packer *k) {
  int64_t most = 0;
  for (int i = 0; i < k->count; i++) {
    const ir_array *array = &k->arrays[k->order[i]];
    int64_t live = 0;
    bool meets_all = true;
    for (int j = 0; j < k->count; j++) {
      const ir_array *other = &k->arrays[k->order[j]];
      const pnt_item *item = &k->items[k->order[j]];
      meets_all &= pnt_arrays_meet(array, other);
      if (other->first <= array->first && array->first <= other->last)
        live = pnt_size_add(live, align_up(item->bytes, item->align));
    }
    k->items[k->order[i]].meets_all = meets_all;
    most = pnt_max(most, live);
  }
  return most;
}

static int64_t try_both_ends(packer *k, int64_t end) {
  int64_t ceiling = most_live(k);
  if (end <= ceiling || end > PNT_TOO_LARGE / 2 / k->count) return end;
  for (int i = 0; i < k->count; i++) k->items[k->order[i]].other_offset = k->items[k->order[i]].offset;
  sort(k, true);
  int64_t second = place_all(k, ceiling);
  if (second < end) return second;
  for (int i = 0; i < k->count; i++) k->items[k->order[i]].offset = k->items[k->order[i]].other_offset;
  return end;
}

int64_t pnt_planner_pack(pnt_planner *p, ir_home home) {
  int total = p->region->arrays.count;
  packer k = {p->region->arrays.items, p->items, p->lists, p->lists + total, 0};
  for (int i = 0; i < total; i++) {
    if (p->items[i].home != home) continue;
    p->items[i].offset = 0;
    if (p->items[i].bytes > 0) k.order[k.count++] = i;
  }
  if (k.count < 2) return k.count ? p->items[k.order[0]].bytes : 0;
  sort(&k, false);
  int64_t end = place_all(&k, 0);
  return k.count > 2 ? try_both_ends(&k, end) : end;
}
