/* What the MPI examples share: dealing out rows, and gathering and judging the result. */
#ifndef RANKS_H
#define RANKS_H

#include "../example.h"

#include <inttypes.h>
#include <pantile_mpi.h>

typedef struct world {
  int rank, ranks;
} world;

/* A rank that exits, as `check` does after a failure, makes the launcher end the others. */
static inline world start(int *argc, char ***argv) {
  world made;
  int level;
  MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &made.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &made.ranks);
  return made;
}

/* The ranks' shares differ by one row at most. */
static inline int first_row(world all, int rank, int rows) { return (int)((long)rows * rank / all.ranks); }
static inline int row_count(world all, int rank, int rows) {
  return first_row(all, rank + 1, rows) - first_row(all, rank, rows);
}

/* Counts and offsets of each rank's rows, as MPI takes them. The caller frees `counts`. */
typedef struct shares {
  int *counts, *offsets;
} shares;

static inline shares share_rows(world all, int rows, int width) {
  int *numbers = zeroed(2 * (size_t)all.ranks, sizeof *numbers);
  shares made = {numbers, numbers + all.ranks};
  for (int rank = 0; rank < all.ranks; ++rank) {
    made.counts[rank] = row_count(all, rank, rows) * width;
    made.offsets[rank] = first_row(all, rank, rows) * width;
  }
  return made;
}

/* Gathers the ranks' rows on rank 0, which compares them with `expected` and prints a hash of their bits. Ends MPI, and
 * gives the exit status. */
static inline int finish(world all, const char *what, const float *mine, const float *expected, int rows, int cols) {
  size_t bytes = (size_t)rows * cols * sizeof *mine;
  shares parts = share_rows(all, rows, cols);
  unsigned char *whole = zeroed(bytes, 1);
  MPI_Gatherv(mine, parts.counts[all.rank], MPI_FLOAT, whole, parts.counts, parts.offsets, MPI_FLOAT, 0,
              MPI_COMM_WORLD);
  bool right = all.rank != 0 || memcmp(whole, expected, bytes) == 0;
  uint64_t hash = 0;
  for (size_t i = 0; i < bytes; ++i) hash = hash * 1000003 + whole[i];
  if (all.rank == 0)
    printf("%s of %d x %d: %s, hash %016" PRIx64 "\n", what, rows, cols, right ? "correct" : "WRONG", hash);
  free(parts.counts);
  free(whole);
  MPI_Finalize();
  return !right;
}

#endif
