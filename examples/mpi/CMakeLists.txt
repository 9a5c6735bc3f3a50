# Each example has its kernels compiled in, so no rank reads a file.
foreach(name transpose stencil)
  add_executable(example_mpi_${name} ${name}.c)
  set_target_properties(example_mpi_${name} PROPERTIES OUTPUT_NAME ${name})
  pantile_embed(example_mpi_${name} kernels ${name}.okl)
  target_link_libraries(example_mpi_${name} PRIVATE Pantile::pantile MPI::MPI_C)
endforeach()
