// Puts the module together.
#include "core.hpp"

NB_MODULE(_core, module) {
  // Devices are kept for the life of the process.
  nanobind::set_leak_warnings(false);
  module.attr("version") = pnt_version();
  pantile::bind_errors(module);
  pantile::bind_arrays(module);
  pantile::bind_device(module);
  pantile::bind_program(module);
  pantile::bind_plan(module);
  pantile::bind_kernel(module);
}
