/* What a kernel that the doubles have built, which is C++, and the machine that runs it, which is C, agree on. */
#ifndef DOUBLES_KERNEL_ABI_H
#define DOUBLES_KERNEL_ABI_H

#include <stddef.h>

typedef struct double_index {
  unsigned x, y, z;
} double_index;

typedef struct double_state {
  double_index thread, block, block_size, grid_size;
  void *dynamic_shared;
  void (*barrier)(int line);
  /* Waits for the lanes in `mask`, and gives the value that lane `source` brought. With a mask of 0 it waits until no
   * lane of the warp can go on. */
  unsigned long long (*exchange)(unsigned long long mask, unsigned long long value, int source, int line);
} double_state;

typedef struct double_param {
  size_t offset, size;
} double_param;

typedef struct double_kernel {
  const char *name;
  int launch_bound; /* 0 for none */
  int param_count;
  const double_param *params; /* and one more, whose offset is where the last ends */
  char *static_begin, *static_end;
  double_state *state;
  void (*run)(const char *params);
} double_kernel;

#endif
