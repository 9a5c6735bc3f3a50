/* test_mpi_ranks SCENARIO: one rank of a job that test_mpi.py starts. Rank 0 prints a line for each rank: its device,
 * its workers, its status and the first and last line of its message. */
#include <pantile_mpi.h>

#include <sched.h>

enum { LINE = 512, MOST_RANKS = 16, LARGEST = 8 };

static const char source[] = "@kernel void reverse(int n, int *x) {\n"
                             "  for (int b = 0; b < 1; ++b; @outer) {\n"
                             "    @shared int staged[n];\n"
                             "    for (int i = 0; i < n; ++i; @inner) staged[i] = x[i];\n"
                             "    for (int i = 0; i < n; ++i; @inner) x[i] = staged[n - 1 - i];\n"
                             "  }\n"
                             "}\n";

static int rank, ranks;
static const char *scenario;

static bool is(const char *name) { return strcmp(scenario, name) == 0; }

/* Every rank uses the size 2, and one of its own. */
static int size_of(int launch) {
  if (launch == 0) return 2;
  if (is("wrong-size") && rank == ranks - 1) return -1;
  return is("uneven") ? 3 + rank % 3 : 3;
}

static pnt_status prepare(pnt_program *program, void *user) {
  (void)user;
  pnt_kernel *kernel = NULL;
  pnt_status status = pnt_program_kernel(program, NULL, &kernel);
  for (int launch = 0; launch < 2 && !status; ++launch)
    status = pnt_kernel_prepare(kernel, NULL, (pnt_arg[2]){pnt_arg_int(size_of(launch))}, 2);
  return status;
}

static pnt_status launch_and_check(pnt_device *device, pnt_program *program, int size) {
  int values[LARGEST] = {7};
  pnt_kernel *kernel = NULL;
  pnt_buffer *x = NULL;
  pnt_status status = pnt_program_kernel(program, NULL, &kernel);
  if (!status) status = pnt_buffer_wrap(device, PNT_I32, LARGEST, values, NULL, NULL, &x);
  if (!status) status = PNT_LAUNCH(kernel, NULL, size, x);
  pnt_buffer_free(x);
  if (status || (values[0] == 0 && values[size - 1] == 7)) return status;
  pnt_last_error_set("the result is wrong");
  return PNT_ERROR_INTERNAL;
}

static pnt_status build_and_launch(pnt_device *device) {
  const pnt_build_options options = {.never_compile = is("never")};
  const char *text = rank > 0 ? NULL : is("wrong-source") ? "\n@kernel void k() { nonsense; }" : source;
  if (is("no-device") && rank == 1) device = NULL;
  pnt_program *program = NULL;
  pnt_status status = is("no-file")
                          ? pnt_mpi_program_from_file(MPI_COMM_WORLD, device, "absent.okl", NULL, NULL, NULL, &program)
                          : pnt_mpi_program_from_string(MPI_COMM_WORLD, device, text, &options,
                                                        is("general") ? NULL : prepare, NULL, &program);
  if (status && program) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int launch = 0; launch < 2 && !status; ++launch) status = launch_and_check(device, program, size_of(launch));
  pnt_program_free(program);
  return status;
}

/* As an MPI library may do in MPI_Init, long after OpenMP has counted the cores. */
static void bind_to_one_core(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (argc != 2 || ranks > MOST_RANKS) return MPI_Abort(MPI_COMM_WORLD, 2);
  scenario = argv[1];
  if (is("bound-late")) bind_to_one_core();
  if (is("no-compiler") && rank == 0) setenv("PANTILE_CC", "/absent", 1);

  pnt_device *device = NULL;
  if (pnt_device_open(is("mixed") && rank % 2 ? "check" : "auto", &device)) return MPI_Abort(MPI_COMM_WORLD, 1);
  pnt_status status = is("devices") || is("bound-late") ? PNT_OK : build_and_launch(device);

  static char line[LINE], lines[MOST_RANKS][LINE];
  const pnt_device_info *info = pnt_device_get_info(device);
  const char *message = status ? pnt_last_error() : "", *last = strrchr(message, '\n');
  snprintf(line, sizeof line, "%s|%u|%d|%.*s %s", info->name, info->units, status, (int)strcspn(message, "\n"), message,
           last ? last + 1 : "");
  MPI_Gather(line, LINE, MPI_CHAR, lines, LINE, MPI_CHAR, 0, MPI_COMM_WORLD);
  for (int i = 0; rank == 0 && i < ranks; ++i) puts(lines[i]);
  pnt_device_free(device);
  return MPI_Finalize();
}
