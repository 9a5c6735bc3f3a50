/* Transposes a matrix whose rows are dealt out over the ranks. Each rank transposes its own rows, which leaves what
 * each other rank needs in one piece; the ranks exchange those pieces, and set them side by side.
 *
 *   mpirun -n 4 transpose [TILE]
 */
#include "kernels.h"
#include "ranks.h"

enum { ROWS = 601, COLS = 403 };

/* The sizes and the buffers are left unset: they do not shape the code. */
static pnt_status prepare(pnt_program *program, void *tile) {
  pnt_kernel *kernel;
  const pnt_arg args[5] = {[2] = pnt_arg_int(*(int *)tile)};
  pnt_status status = pnt_program_kernel(program, "transpose", &kernel);
  if (status == PNT_OK) status = pnt_kernel_prepare(kernel, NULL, args, 5);
  if (status == PNT_OK) status = pnt_program_kernel(program, "place", &kernel);
  if (status == PNT_OK) status = pnt_kernel_prepare(kernel, NULL, NULL, 0);
  return status;
}

/* `matrix` has this rank's rows, and `result` gets its rows of the transpose. */
static void transpose(world all, pnt_device *device, pnt_program *program, int tile, const float *matrix,
                      float *result) {
  const int rows = row_count(all, all.rank, ROWS), cols = row_count(all, all.rank, COLS);
  const size_t before = (size_t)rows * COLS, after = (size_t)cols * ROWS;
  pnt_kernel *transposing, *placing;
  check(pnt_program_kernel(program, "transpose", &transposing));
  check(pnt_program_kernel(program, "place", &placing));

  /* Kernels and MPI can both use pinned memory. */
  pnt_buffer *in = upload(device, PNT_F32, before, matrix), *sent, *received, *out;
  void *host_sent, *host_received;
  check(pnt_buffer_create_pinned(device, PNT_F32, before, &host_sent, &sent));
  check(pnt_buffer_create_pinned(device, PNT_F32, after, &host_received, &received));
  check(pnt_buffer_create(device, PNT_F32, after, &out));

  check(PNT_LAUNCH(transposing, NULL, rows, COLS, tile, in, sent));
  check(pnt_stream_wait(pnt_device_stream(device)));
  shares to = share_rows(all, COLS, rows), from = share_rows(all, ROWS, cols);
  MPI_Alltoallv(host_sent, to.counts, to.offsets, MPI_FLOAT, host_received, from.counts, from.offsets, MPI_FLOAT,
                MPI_COMM_WORLD);
  for (int rank = 0; rank < all.ranks; ++rank) {
    pnt_buffer *piece;
    check(pnt_buffer_slice(received, from.offsets[rank], from.counts[rank], &piece));
    check(PNT_LAUNCH(placing, NULL, cols, row_count(all, rank, ROWS), first_row(all, rank, ROWS), ROWS, piece, out));
    pnt_buffer_free(piece);
  }
  check(pnt_buffer_read(out, 0, after, result, NULL));

  free(to.counts);
  free(from.counts);
  pnt_buffer_free(in);
  pnt_buffer_free(sent);
  pnt_buffer_free(received);
  pnt_buffer_free(out);
}

int main(int argc, char **argv) {
  world all = start(&argc, &argv);
  int tile = argument(argc, argv, 1, 32, ROWS);
  static float matrix[ROWS][COLS], expected[COLS][ROWS], result[COLS * ROWS];
  for (int r = 0; r < ROWS; ++r)
    for (int c = 0; c < COLS; ++c) matrix[r][c] = expected[c][r] = (float)(r * COLS + c);

  pnt_device *device;
  pnt_program *program;
  const pnt_build_options options = {.files = kernels};
  check(pnt_mpi_agree(MPI_COMM_WORLD, pnt_device_open("auto", &device)));
  check(pnt_mpi_program_from_file(MPI_COMM_WORLD, device, "transpose.okl", &options, prepare, &tile, &program));

  transpose(all, device, program, tile, matrix[first_row(all, all.rank, ROWS)], result);
  pnt_program_free(program);
  pnt_device_free(device);
  return finish(all, "Transposition", result, expected[0], COLS, ROWS);
}
