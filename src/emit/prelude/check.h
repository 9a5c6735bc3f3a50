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

/* Dividing by zero gives zero. The lowest number over -1, which would trap too, wraps. */
static inline int pnt_check_is_zero(pnt_checker *checker, int site, long divisor) {
  if (divisor == 0) checker->divided_by_zero(checker, site);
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
