/* How checked code calls the checker. This text also opens the generated file, so it includes nothing.
 *
 * Checked code holds no real address. Each of its pointers has the number of an object added in above PNT_TAG_SHIFT, so
 * it keeps its origin through arithmetic, casts and memory, and only these calls turn one into an address. Sites and
 * origins are numbered as in the variant's pnt_check_map. */
#ifndef PNT_ABI_CHECK_CALLS_H
#define PNT_ABI_CHECK_CALLS_H

typedef unsigned long pnt_tagged;

/* Below the tag lies a signed number, so a pointer that is moved below address zero keeps its tag. */
enum { PNT_TAG_SHIFT = 49 };

static inline unsigned long pnt_tag_of(pnt_tagged pointer) {
  return (pointer + (1UL << (PNT_TAG_SHIFT - 1))) >> PNT_TAG_SHIFT;
}
static inline unsigned long pnt_untagged(pnt_tagged pointer) {
  return pointer - (pnt_tag_of(pointer) << PNT_TAG_SHIFT);
}

typedef struct pnt_checker pnt_checker;
struct pnt_checker {
  /* For each origin that is a declaration: where its object starts. For an exclusive, the running thread's copy. */
  pnt_tagged *pointers;

  /* `read` and `atomic` give the address to use, which holds zeros if the access is bad. */
  void *(*read)(pnt_checker *checker, int site, pnt_tagged from);
  void *(*atomic)(pnt_checker *checker, int site, pnt_tagged at);
  void (*write)(pnt_checker *checker, int site, pnt_tagged to, const void *value);
  void (*copy)(pnt_checker *checker, int to_site, pnt_tagged to, int from_site, pnt_tagged from);

  /* A subscript of `array` is outside its extent. Gives a null pointer through which accesses are quietly skipped. */
  pnt_tagged (*stray)(pnt_checker *checker, int site, pnt_tagged array, long index, long extent);
  void (*divided_by_zero)(pnt_checker *checker, int site);
  /* Gives an address that came from an integer, or from outside the launch, the tag of the object that it lies in. */
  pnt_tagged (*adopt)(pnt_checker *checker, unsigned long address);

  /* `declare` makes the origin's object anew, `revive` only if a jump has passed its declaration, and `pin` makes a
   * read-only one of the generated code's own storage. `leave` ends the objects of blocks deeper than `depth`. */
  void (*declare)(pnt_checker *checker, int origin);
  void (*revive)(pnt_checker *checker, int origin);
  void (*pin)(pnt_checker *checker, int origin, const void *storage);
  void *(*allocated)(pnt_checker *checker, int origin, const void *block, long count);
  void (*leave)(pnt_checker *checker, int depth);

  /* Each team, thread and lane starts with a call. A nest lies between `fork` and `join`, as do a thread's lanes. */
  void (*next_team)(pnt_checker *checker);
  void (*fork)(pnt_checker *checker, int depth, long x, long y, long z, int has_barrier);
  void (*next_thread)(pnt_checker *checker);
  void (*join)(pnt_checker *checker);
  void (*fork_lanes)(pnt_checker *checker);
  void (*next_lane)(pnt_checker *checker);
  void (*join_lanes)(pnt_checker *checker);
};

#endif
