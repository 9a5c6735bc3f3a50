/* Jacobi steps on a grid whose rows are dealt out over the ranks. While the device's stream works on a rank's inner
 * rows, a second stream exchanges the halo and then does the two rows that need it.
 *
 *   mpirun -n 4 stencil [STEPS]
 */
#include "kernels.h"
#include "ranks.h"

/* Above and below the ROWS is one more row, a fixed boundary. */
enum { ROWS = 101, COLS = 90, TILE = 16 };

typedef struct solver {
  int rows; /* this rank's, from 1. Rows 0 and `rows + 1` are the halo */
  int neighbour[2];
  pnt_kernel *relax;
  pnt_buffer *u, *next;
  pnt_stream *inner, *edges;
  pnt_event *inner_done, *edges_done;
  float (*sent)[COLS], (*received)[COLS]; /* pinned, so that copies overlap with kernels */
} solver;

static pnt_status prepare(pnt_program *program, void *user) {
  (void)user;
  pnt_kernel *kernel;
  const pnt_arg args[6] = {pnt_arg_int(1), pnt_arg_int(ROWS + 1), pnt_arg_int(COLS), pnt_arg_int(TILE)};
  pnt_status status = pnt_program_kernel(program, "relax", &kernel);
  return status == PNT_OK ? pnt_kernel_prepare(kernel, NULL, args, 6) : status;
}

static void exchange_halo(const solver *s) {
  const size_t edge[2] = {1, s->rows}, halo[2] = {0, s->rows + 1};
  for (int side = 0; side < 2; ++side) check(pnt_buffer_read(s->u, edge[side] * COLS, COLS, s->sent[side], s->edges));
  check(pnt_stream_wait(s->edges));
  for (int side = 0; side < 2; ++side)
    MPI_Sendrecv(s->sent[side], COLS, MPI_FLOAT, s->neighbour[side], 0, s->received[!side], COLS, MPI_FLOAT,
                 s->neighbour[!side], 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int side = 0; side < 2; ++side)
    if (s->neighbour[side] != MPI_PROC_NULL)
      check(pnt_buffer_write(s->u, halo[side] * COLS, COLS, s->received[side], s->edges));
}

static void step(solver *s) {
  /* Each stream needs what the other wrote in the step before. */
  check(pnt_stream_wait_event(s->inner, s->edges_done));
  check(pnt_stream_wait_event(s->edges, s->inner_done));

  const pnt_launch_options on_inner = {.stream = s->inner, .event = s->inner_done}, on_edges = {.stream = s->edges};
  check(PNT_LAUNCH(s->relax, &on_inner, 2, s->rows, COLS, TILE, s->u, s->next));
  exchange_halo(s);
  check(PNT_LAUNCH(s->relax, &on_edges, 1, 2, COLS, TILE, s->u, s->next));
  check(PNT_LAUNCH(s->relax, &on_edges, s->rows, s->rows + 1, COLS, TILE, s->u, s->next));
  check(pnt_event_record(s->edges_done, s->edges));

  pnt_buffer *newest = s->next;
  s->next = s->u;
  s->u = newest;
}

/* `rows` starts at this rank's upper halo, and `result` gets its own rows. */
static void solve(world all, pnt_device *device, pnt_program *program, int steps, const float *rows, float *result) {
  solver s = {.rows = row_count(all, all.rank, ROWS),
              .neighbour = {all.rank > 0 ? all.rank - 1 : MPI_PROC_NULL,
                            all.rank + 1 < all.ranks ? all.rank + 1 : MPI_PROC_NULL},
              .inner = pnt_device_stream(device)};
  s.u = upload(device, PNT_F32, (size_t)(s.rows + 2) * COLS, rows);
  s.next = upload(device, PNT_F32, (size_t)(s.rows + 2) * COLS, rows);
  pnt_buffer *pinned;
  void *host;
  check(pnt_buffer_create_pinned(device, PNT_F32, 4L * COLS, &host, &pinned));
  s.sent = host;
  s.received = s.sent + 2;
  check(pnt_program_kernel(program, "relax", &s.relax));
  check(pnt_stream_create(device, &s.edges));
  check(pnt_event_create(device, &s.inner_done));
  check(pnt_event_create(device, &s.edges_done));

  for (int i = 0; i < steps; ++i) step(&s);
  check(pnt_stream_wait(s.edges));
  check(pnt_buffer_read(s.u, COLS, (size_t)s.rows * COLS, result, NULL));

  pnt_event_free(s.inner_done);
  pnt_event_free(s.edges_done);
  pnt_stream_free(s.edges);
  pnt_buffer_free(pinned);
  pnt_buffer_free(s.u);
  pnt_buffer_free(s.next);
}

static void solve_in_c(int steps, float u[ROWS + 2][COLS]) {
  static float old[ROWS + 2][COLS];
  for (int i = 0; i < steps; ++i) {
    memcpy(old, u, sizeof old);
    for (int r = 1; r <= ROWS; ++r)
      for (int c = 1; c < COLS - 1; ++c)
        u[r][c] = 0.25F * (old[r - 1][c] + old[r + 1][c] + old[r][c - 1] + old[r][c + 1]);
  }
}

int main(int argc, char **argv) {
  world all = start(&argc, &argv);
  int steps = argument(argc, argv, 1, 10, 1000000);
  if (all.ranks > ROWS) {
    fprintf(stderr, "%d rows are too few for %d ranks\n", ROWS, all.ranks);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  static float grid[ROWS + 2][COLS], result[ROWS * COLS];
  for (int r = 0; r < ROWS + 2; ++r)
    for (int c = 0; c < COLS; ++c) grid[r][c] = (float)((r * r + 7 * c) % 61);

  pnt_device *device;
  pnt_program *program;
  const pnt_build_options options = {.files = kernels};
  check(pnt_mpi_agree(MPI_COMM_WORLD, pnt_device_open("auto", &device)));
  check(pnt_mpi_program_from_file(MPI_COMM_WORLD, device, "stencil.okl", &options, prepare, NULL, &program));

  solve(all, device, program, steps, grid[first_row(all, all.rank, ROWS)], result);
  pnt_program_free(program);
  pnt_device_free(device);
  if (all.rank == 0) solve_in_c(steps, grid);
  return finish(all, "Stencil", result, grid[1], ROWS, COLS);
}
