/* The linker sends the library's calls of some C functions here, to be counted or made to fail. Calls that drivers and
 * the C library make themselves are not seen. */
#ifndef TESTS_API_SPIES_H
#define TESTS_API_SPIES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct spy_state {
  atomic_long allocations, processes;
  atomic_size_t largest_aligned; /* if not 0, the CPU device's memory ends at this size */
  atomic_bool denies_memfd;
  void (*_Atomic before_process)(void);
  const char *processor; /* if not NULL, the identity of the processor */
} spy_state;

extern spy_state spies;

/* What follows is for tests that call the library from one thread. */

typedef enum spied_calls {
  SPY_NOTHING,
  SPY_HEAP,   /* malloc and its kin, and mmap */
  SPY_ARENAS, /* a compilation's allocations, most of which never reach the heap */
  SPY_SYSTEM, /* opening, reading, writing, closing and renaming files; starting a process; loading code */
  SPY_WRITES  /* those of them that change a file */
} spied_calls;

typedef struct sabotage {
  spied_calls calls;
  long victim;     /* the first of them to fail, counted from 1 */
  bool is_lasting; /* the later ones fail too */
  bool kills;      /* the process dies instead, halfway through a write */
} sabotage;

/* A zeroed plan ends it. */
void spies_sabotage(sabotage plan);
/* Whether the last plan that was not zeroed has made a call fail. */
bool spies_have_struck(void);

/* While they watch, the blocks that are allocated and not freed are counted. */
void spies_watch_blocks(bool watches);
size_t spies_live_blocks(void);

/* Ends all of the above but the counts of calls. */
void spies_reset(void);

#endif
