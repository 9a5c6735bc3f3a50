/* The variant key: all that lowering may know of a launch, so that no other launch value can leak into cached code.
 *
 * A plan is a row of 64-bit words, and a key is the same row with IR_PASSED in place of each word that the generated
 * code takes as a parameter, and 0 in each that it has no use for. Keys are compared with memcmp. The row holds the
 * ir_word entries, then the ir_array_word entries of each array, then one word for each nest, then one for each
 * capture. */
#ifndef PNT_IR_VARIANT_H
#define PNT_IR_VARIANT_H

#include "ir/summary.h"

#define IR_PASSED INT64_C(-1)

typedef enum ir_word {
  /* Never IR_PASSED. */
  IR_WORD_SPECIALIZED, /* the word of each capture that shapes holds its ir_value; else capture words are 0 */
  IR_WORD_BLOCK_CLASS, /* GPU: no block is larger; the launch bound */
  IR_WORD_STRIDED,     /* GPU: 0 promises that no launch-time count of an IR_MAP_AXES nest passes the block's axis */
  IR_WORD_TEAM_LOOP,   /* GPU: a one-dimensional grid loops over the teams; else each @outer axis is a grid axis */
  IR_WORD_LANES,       /* GPU: hardware threads for each thread, 1 or more; they are adjacent on the block's axis 0 */
  IR_WORD_WIDE,        /* some array or nest has 2^31 elements or more, so offsets need 64 bits; or see below */
  IR_WORD_HAS_DYNAMIC, /* GPU: dynamic shared memory is in use */
  IR_WORD_REALIGN,     /* GPU: the alignment to which the kernel must advance its base, or 0; the plan has the slack */

  /* Constant in a specialised variant. */
  IR_WORD_BLOCK,                     /* three words: the GPU block; axis 0 includes the lanes */
  IR_WORD_SHAPE = IR_WORD_BLOCK + 3, /* three words: the box of threads that holds every nest with an exclusive */

  /* Always IR_PASSED. */
  IR_WORD_TEAMS = IR_WORD_SHAPE + 3,      /* three words */
  IR_WORD_SLOT_BYTES = IR_WORD_TEAMS + 3, /* GPU: block b owns the level-1 pool from b times this */
  IR_WORD_ARENA_OFFSET,                   /* four words, by 2 * level + is per thread; from the level's dynamic base */
  IR_WORD_ARENA_BYTES = IR_WORD_ARENA_OFFSET + 4, /* four words; for the team, or for each thread that runs at once */
  IR_WORD_COUNT = IR_WORD_ARENA_BYTES + 4
} ir_word;

/* A variant of a CUDA or HIP kernel that is not wide has at most so many blocks on an axis, and threads in a block. So
 * its usual indices cannot wrap. */
enum { IR_NARROW_GRID = 1 << 20, IR_NARROW_BLOCK = 1 << 10 };

typedef enum ir_home {
  IR_HOME_NONE,      /* never touched, so it takes no bytes */
  IR_HOME_REGISTERS, /* a GPU exclusive of constant size, in a variant that is not strided or is specialised */
  IR_HOME_STATIC,    /* a GPU's static shared memory: of constant size in this variant, and sharing no bytes */
  IR_HOME_LEVEL0,    /* dynamic shared memory, or a CPU worker's level-0 arena */
  IR_HOME_LEVEL1
} ir_home;

typedef enum ir_array_word {
  IR_ARRAY_HOME,   /* never IR_PASSED; the others are constant in a specialised variant */
  IR_ARRAY_OFFSET, /* bytes from the base of IR_HOME_LEVEL0 or IR_HOME_LEVEL1 */
  IR_ARRAY_BYTES,  /* of all copies; also constant for IR_HOME_STATIC */
  IR_ARRAY_STRIDE, /* with copies: elements from one copy to the next if is_addressed, else from one element to the next
                    */
  IR_ARRAY_WORDS
} ir_array_word;

/* A nest's word, never IR_PASSED. An exclusive's copy is x + shape[0] * (y + shape[1] * z). */
typedef enum ir_mapping {
  IR_MAP_AXES, /* each axis of the nest lies along that of the block; every nest with an exclusive is mapped so */
  IR_MAP_FLAT  /* the nest's threads, in order, are dealt out over the whole block */
} ir_mapping;

static inline int pnt_word_of_array(int array, ir_array_word word) {
  return IR_WORD_COUNT + array * IR_ARRAY_WORDS + (int)word;
}
static inline int pnt_word_of_nest(const ir_region *region, int nest) {
  return IR_WORD_COUNT + region->arrays.count * IR_ARRAY_WORDS + nest;
}
static inline int pnt_word_of_capture(const ir_region *region, int capture) {
  return pnt_word_of_nest(region, region->nests.count) + capture;
}
static inline int pnt_word_count(const ir_region *region) {
  return pnt_word_of_capture(region, region->captures.count);
}

#endif
