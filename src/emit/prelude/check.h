/* Checked code calls only what is named here. The whole text follows abi/check_calls.h into the generated file. */

#define PNT_CHECK(call, checker, ...) ((pnt_checker *)(checker))->call(checker, ##__VA_ARGS__)
#define pnt_check_read(...) PNT_CHECK(read, __VA_ARGS__)
#define pnt_check_atomic(...) PNT_CHECK(atomic, __VA_ARGS__)
#define pnt_check_write(...) PNT_CHECK(write, __VA_ARGS__)
#define pnt_check_copy(...) PNT_CHECK(copy, __VA_ARGS__)
#define pnt_check_declare(...) PNT_CHECK(declare, __VA_ARGS__)
#define pnt_check_revive(...) PNT_CHECK(revive, __VA_ARGS__)
#define pnt_check_pin(...) PNT_CHECK(pin, __VA_ARGS__)
#define pnt_check_allocated(...) PNT_CHECK(allocated, __VA_ARGS__)
#define pnt_check_leave(...) PNT_CHECK(leave, __VA_ARGS__)
#define pnt_check_next_team(...) PNT_CHECK(next_team, __VA_ARGS__)
#define pnt_check_fork(...) PNT_CHECK(fork, __VA_ARGS__)
#define pnt_check_next_thread(...) PNT_CHECK(next_thread, __VA_ARGS__)
#define pnt_check_join(...) PNT_CHECK(join, __VA_ARGS__)
#define pnt_check_fork_lanes(...) PNT_CHECK(fork_lanes, __VA_ARGS__)
#define pnt_check_next_lane(...) PNT_CHECK(next_lane, __VA_ARGS__)
#define pnt_check_join_lanes(...) PNT_CHECK(join_lanes, __VA_ARGS__)
#define pnt_check_sync_warp(...) PNT_CHECK(sync_warp, __VA_ARGS__)
#define pnt_check_fault(...) PNT_CHECK(fault, __VA_ARGS__)

#define PNT_QUICK __attribute__((always_inline)) static inline

/* In a thread's loops most accesses repeat an earlier one, and these see that without a call. `bytes` is 1, 2, 4 or 8,
 * and is the alignment too. A pointer that is inside its object has no sign to allow for. */
#define PNT_OBJECT(checker, pointer) (&(checker)->objects[(pointer) >> PNT_TAG_SHIFT])
#define PNT_ADDRESS(pointer) ((void *)((pointer) & ((1UL << PNT_TAG_SHIFT) - 1)))
#define PNT_LIKELY(condition) __builtin_expect(condition, 1)

/* The number of the pointer's cell. A rotation makes that of a misaligned one too large. */
PNT_QUICK unsigned long pnt_check_granule(const pnt_object *object, pnt_tagged pointer, unsigned bytes) {
  unsigned long offset = pointer - object->start, shift = __builtin_ctz(bytes);
  return offset >> shift | offset << (-shift & 63);
}

PNT_QUICK void *pnt_check_quick_read(pnt_checker *checker, int site, pnt_tagged from, unsigned bytes) {
  const pnt_object *object = PNT_OBJECT(checker, from);
  unsigned long granule = pnt_check_granule(object, from, bytes);
  if (PNT_LIKELY(object->granule == bytes)) {
    if (PNT_LIKELY(granule < object->cell_count)) {
      pnt_stamp cell = object->cells[granule];
      if (PNT_LIKELY(cell >= checker->readable[cell % PNT_STAMP_TICK >> PNT_SITE_BITS]))
        if (PNT_LIKELY(cell >= object->born)) return PNT_ADDRESS(from);
    }
  } else if (!object->memory && granule < object->bytes / bytes && from % bytes == 0) {
    return PNT_ADDRESS(from);
  }
  return checker->read(checker, site, from);
}

PNT_QUICK void *pnt_check_quick_atomic(pnt_checker *checker, int site, pnt_tagged at, unsigned bytes) {
  const pnt_object *object = PNT_OBJECT(checker, at);
  unsigned long granule = pnt_check_granule(object, at, bytes);
  if (PNT_LIKELY(object->granule == bytes && granule < object->cell_count)) {
    pnt_stamp cell = object->cells[granule];
    if (PNT_LIKELY(cell >= object->born && pnt_cell_covers(checker, cell, PNT_STAMP_ATOMIC))) return PNT_ADDRESS(at);
  }
  return checker->atomic(checker, site, at);
}

PNT_QUICK void pnt_check_quick_write(pnt_checker *checker, int site, pnt_tagged to, const void *value, unsigned bytes) {
  const pnt_object *object = PNT_OBJECT(checker, to);
  unsigned long granule = pnt_check_granule(object, to, bytes);
  if (PNT_LIKELY(object->granule == bytes && granule < object->cell_count)) {
    pnt_stamp *cell = &object->cells[granule];
    if (PNT_LIKELY(*cell >= checker->own && !(*cell & PNT_STAMP_MORE))) {
      *cell = checker->now | PNT_STAMP_WRITE | site;
      __builtin_memcpy(PNT_ADDRESS(to), value, bytes);
      return;
    }
  }
  checker->write(checker, site, to, value);
}

static inline pnt_tagged pnt_check_object(pnt_checker *checker, int origin) { return checker->pointers[origin]; }

static inline unsigned long pnt_check_untagged(pnt_checker *checker, pnt_tagged pointer) {
  return pnt_untagged(pointer);
}

static inline pnt_tagged pnt_check_adopt(pnt_checker *checker, pnt_tagged pointer) {
  return pnt_tag_of(pointer) || !pointer ? pointer : checker->adopt(checker, pointer);
}

static inline pnt_tagged pnt_check_subscript(pnt_checker *checker, int site, pnt_tagged array, long index, long extent,
                                             long stride) {
  if (__builtin_expect((unsigned long)index < (unsigned long)extent, 1)) return array + index * stride;
  return checker->stray(checker, site, array, index, extent);
}

static inline pnt_tagged pnt_check_aim(pnt_checker *checker, int site, pnt_tagged array, long index, long extent,
                                       long stride) {
  if (__builtin_expect((unsigned long)index < (unsigned long)extent, 1)) return array + index * stride;
  return checker->narrow(checker, site, array, index, extent, stride);
}

/* Dividing by zero gives zero. The lowest number over -1, which would trap too, wraps. */
static inline int pnt_check_is_zero(pnt_checker *checker, int site, long divisor) {
  if (divisor == 0) checker->fault(checker, site);
  return divisor == 0;
}

static inline long pnt_check_quotient(pnt_checker *checker, int site, long a, long b) {
  return pnt_check_is_zero(checker, site, b) ? 0 : b == -1 ? -(unsigned long)a : a / b;
}

static inline long pnt_check_remainder(pnt_checker *checker, int site, long a, long b) {
  return pnt_check_is_zero(checker, site, b) || b == -1 ? 0 : a % b;
}

static inline unsigned long pnt_check_unsigned_quotient(pnt_checker *checker, int site, unsigned long a,
                                                        unsigned long b) {
  return pnt_check_is_zero(checker, site, b) ? 0 : a / b;
}

static inline unsigned long pnt_check_unsigned_remainder(pnt_checker *checker, int site, unsigned long a,
                                                         unsigned long b) {
  return pnt_check_is_zero(checker, site, b) ? 0 : a % b;
}
