/* The linker sends the library's calls of a few C functions here, to be counted or made to fail. Calls that drivers and
 * the C library make themselves are not seen. */
#ifndef TESTS_API_SPIES_H
#define TESTS_API_SPIES_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct spy_state {
  atomic_long allocations, processes;
  atomic_long failing_allocation; /* the one that brings `allocations` to this count fails */
  atomic_size_t largest_aligned;  /* if not 0, the CPU device's memory ends at this size */
  atomic_bool denies_memfd;
  void (*_Atomic before_process)(void);
} spy_state;

extern spy_state spies;

#endif
