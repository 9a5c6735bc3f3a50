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

/* An access as the shadow remembers it: from the top, its time, these flags, and its site. 0 is no access. The last
 * three flags stand only in a granule's first stamp, its *cell*. */
typedef unsigned long pnt_stamp;
enum {
  PNT_SITE_BITS = 18,
  PNT_STAMP_READ = 0,
  PNT_STAMP_WRITE = 1 << PNT_SITE_BITS,
  PNT_STAMP_ATOMIC = 2 << PNT_SITE_BITS,
  PNT_STAMP_ACTION = 3 << PNT_SITE_BITS,
  PNT_STAMP_UNSET = 4 << PNT_SITE_BITS,  /* the granule has no value */
  PNT_STAMP_COVERS = 8 << PNT_SITE_BITS, /* for now, more reads (or atomics) neither race nor need a stamp */
  PNT_STAMP_MORE = 16 << PNT_SITE_BITS,  /* the granule has further stamps */
  PNT_STAMP_TICK = 32 << PNT_SITE_BITS
};

/* What a tag stands for. */
typedef struct pnt_object {
  pnt_tagged start;
  unsigned long bytes;         /* 0 unless it is live */
  pnt_stamp *cells;            /* from that of its first byte on */
  unsigned long cell_count;    /* 0 unless it is live */
  pnt_stamp born;              /* older stamps are of what lay there before */
  struct check_memory *memory; /* NULL if no access to it can race or find it unset */
  const struct pnt_origin *origin;
  unsigned char granule; /* the bytes for each of `cells`; 0 if they cannot be used */
  unsigned char state;   /* a check_state */
  _Bool is_buffer;       /* it starts set, and other teams see it */
  _Bool is_common;       /* all threads of a team see the same object */
  _Bool is_adopted;      /* a whole buffer, reached by its address alone */
  unsigned short next_free;
} pnt_object;

typedef struct pnt_checker pnt_checker;
struct pnt_checker {
  /* For each origin that is a declaration: where its object starts. For an exclusive, the running thread's copy. */
  pnt_tagged *pointers;
  pnt_object *objects; /* by tag */
  pnt_stamp now;
  pnt_stamp own;      /* when the running lane, or else thread, or else stretch of team-level code began */
  pnt_stamp covering; /* PNT_STAMP_COVERS holds in stamps from this time on */
  /* By a cell's flags: the time from which on it leaves nothing to do for a read. That is one of those two, or never.
   */
  pnt_stamp readable[PNT_STAMP_TICK >> PNT_SITE_BITS];

  /* `read` and `atomic` give the address to use, which holds zeros if the access is bad. */
  void *(*read)(pnt_checker *checker, int site, pnt_tagged from);
  void *(*atomic)(pnt_checker *checker, int site, pnt_tagged at);
  void (*write)(pnt_checker *checker, int site, pnt_tagged to, const void *value);
  void (*copy)(pnt_checker *checker, int to_site, pnt_tagged to, int from_site, pnt_tagged from);

  /* A subscript of `array` is outside its extent. Gives a null pointer through which accesses are quietly skipped. */
  pnt_tagged (*stray)(pnt_checker *checker, int site, pnt_tagged array, long index, long extent);
  /* The same where only an address is taken, which is no fault. Gives a pointer that may not be used on that side. */
  pnt_tagged (*narrow)(pnt_checker *checker, int site, pnt_tagged array, long index, long extent, long stride);
  /* The fault that the site stands for has happened: a division by zero, a missed barrier or a use of a partial sum. */
  void (*fault)(pnt_checker *checker, int site);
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
  void (*fork)(pnt_checker *checker, int depth, long x, long y, int has_barrier);
  void (*next_thread)(pnt_checker *checker);
  void (*join)(pnt_checker *checker);
  void (*fork_lanes)(pnt_checker *checker);
  void (*next_lane)(pnt_checker *checker);
  void (*join_lanes)(pnt_checker *checker);
  /* The running thread ends by waiting for these lanes of its warp. */
  void (*sync_warp)(pnt_checker *checker, unsigned long mask);
};

/* Whether a granule with this cell, which is no older than its object, needs nothing done for a read or an atomic. */
__attribute__((always_inline)) static inline int pnt_cell_covers(const pnt_checker *checker, pnt_stamp cell,
                                                                 pnt_stamp action) {
  return (cell & (PNT_STAMP_ACTION | PNT_STAMP_UNSET | PNT_STAMP_COVERS)) == (action | PNT_STAMP_COVERS) &&
         cell >= checker->covering;
}

#endif
