/* What the planner and the lowering may know of a device. */
#ifndef PNT_ABI_TARGET_H
#define PNT_ABI_TARGET_H

#include <stdbool.h>
#include <stdint.h>

typedef enum pnt_dialect { PNT_DIALECT_C, PNT_DIALECT_CUDA, PNT_DIALECT_HIP, PNT_DIALECT_OPENCL } pnt_dialect;

/* Every back end aligns its allocations to this. */
enum { PNT_ALLOCATION_ALIGN = 128 };

/* A limit of 0 is no limit, or not known. */
typedef struct pnt_target {
  pnt_dialect dialect;
  char arch[64]; /* "sm_90", "gfx90a:sramecc+:xnack-"; empty on a CPU and on OpenCL */
  bool is_cpu;   /* a block's threads run in turn on a CPU core: `cpu`, and OpenCL CPU devices */
  bool has_double;
  bool has_atomics64;
  bool wants_unrolling; /* its compiler is slow on loops that all threads run alike, unless they are unrolled */
  int warp;             /* lanes that can shuffle; 1 where there are none */
  int units;            /* workers or multiprocessors */
  int vector_bytes;     /* the width of a CPU's SIMD registers */
  int64_t cache_bytes;  /* a CPU's last-level cache */
  int64_t memory_bytes;
  int64_t max_allocation;

  int64_t shared_bytes;        /* level 0 for one team */
  int64_t static_shared_bytes; /* how much of it may be declared statically */
  int shared_align;            /* what the base of dynamic shared memory is sure to be aligned to */
  int max_block;
  int max_block_axis[3];
  int64_t max_grid[3];
  int64_t max_grid_threads; /* grid times block on one axis */
  int max_param_bytes;

  int64_t unit_shared_bytes; /* these five give the teams that fit on a multiprocessor */
  int reserved_shared_bytes;
  int shared_granule;
  int unit_threads;
  int unit_blocks;
} pnt_target;

#endif
