# Each example is NAME.c with NAME.okl or NAME.cu, and checks its own result.
foreach(name transpose moments sparse_rows spmv convolve two_pass_sum block_scan)
  add_executable(example_${name} ${name}.c)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_compile_definitions(example_${name} PRIVATE KERNEL_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(example_${name} PRIVATE Pantile::pantile m)
  if(PANTILE_TESTS)
    add_test(NAME example-${name} COMMAND example_${name})
    set_tests_properties(example-${name} PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
    add_test(NAME example-${name}-check COMMAND example_${name})
    set_property(TEST example-${name}-check APPEND PROPERTY LABELS slow-device)
    set_tests_properties(example-${name}-check PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT};PANTILE_DEVICE=check")
  endif()
endforeach()

# The loop that the transposition is timed against is built at its best.
target_compile_options(example_transpose PRIVATE -O3 -march=native)
target_link_libraries(example_transpose PRIVATE OpenMP::OpenMP_C)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_subdirectory(mpi)
endif()
