/* Pointers that were made with a subscript outside its extent, as in &tile[y][n].
 *
 * Making one is no fault: it may mark an end, or be guarded, or be stepped back into its row. So it gets a tag of its
 * own, which stands for no object and thus fails every quick test, and the fault is reported where the pointer is used
 * beyond that end of the row. No tagged pointer outlives its team, so each team has all these tags anew; when they run
 * out, pointers are held to their whole array alone. */
#include "device/check/run.h"

enum { MOST_PROBES = 16 };

typedef struct check_narrowing {
  check_stray stray; /* the first that made it */
  pnt_stamp made;
} check_narrowing;

pnt_tagged pnt_narrow(pnt_checker *checker, int site, pnt_tagged array, long index, long extent, long stride) {
  check_run *run = pnt_check_run_of(checker);
  pnt_tagged pointer = array + (uint64_t)index * (uint64_t)stride;
  if (pnt_tag_of(pointer) != pnt_tag_of(array) || stride <= 0 ||
      pnt_check_object_of(run, pnt_widen(run, array, NULL))->state != CHECK_LIVE)
    return pointer;
  if (!run->narrowings) run->narrowings = pnt_new_array(&run->ctx, check_narrowing, CHECK_NARROW_TAGS);

  check_stray stray = {&run->sites[site], array, index, extent, stride};
  uint64_t hash = (array + (uint64_t)site) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
  for (uint64_t probe = 0; probe < MOST_PROBES; ++probe) {
    uint64_t slot = (hash + probe) % CHECK_NARROW_TAGS;
    check_narrowing *narrowing = &run->narrowings[slot];
    if (narrowing->made < run->team_began) *narrowing = (check_narrowing){stray, checker->now};
    const check_stray *kept = &narrowing->stray;
    if (kept->site == stray.site && kept->array == array && (kept->index < 0) == (index < 0) &&
        kept->extent == extent && kept->stride == stride)
      return pnt_with_tag(CHECK_FIRST_NARROW_TAG + slot, pnt_untagged(pointer));
  }
  return pointer;
}

pnt_tagged pnt_widen(const check_run *run, pnt_tagged pointer, check_stray *stray) {
  while (run->narrowings && pnt_tag_of(pointer) >= CHECK_FIRST_NARROW_TAG) {
    const check_narrowing *narrowing = &run->narrowings[pnt_tag_of(pointer) - CHECK_FIRST_NARROW_TAG];
    if (narrowing->made < run->team_began) break;
    const check_stray *kept = &narrowing->stray;
    pointer = pnt_with_tag(pnt_tag_of(kept->array), pnt_untagged(pointer));
    int64_t index = pnt_floor_divide((int64_t)(pointer - kept->array), kept->stride);
    if (!stray || (kept->index < 0 ? index >= 0 : index < kept->extent)) continue;
    *stray = *kept;
    stray->index = index;
  }
  return pointer;
}
