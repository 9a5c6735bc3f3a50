// The MPI header compiles as C++11 without a warning.
#include <pantile_mpi.h>

pnt_status build_everywhere(pnt_device *device, pnt_program **program) {
  return pnt_mpi_program_from_file(MPI_COMM_WORLD, device, "x.okl", nullptr, nullptr, nullptr, program);
}
