find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(bench_harness STATIC race.c scratch.c site.c suite.c support.c workloads.c)
target_include_directories(bench_harness PUBLIC ${JANSSON_INCLUDE_DIR})
target_compile_definitions(bench_harness PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(bench_harness PUBLIC Pantile::pantile ${JANSSON_LIBRARY} OpenMP::OpenMP_C m)
set_source_files_properties(workloads.c PROPERTIES COMPILE_OPTIONS -O3)

find_package(OpenCL REQUIRED)
add_executable(bench-cpu cpu.c builds.c machine.c opencl_peer.c)
target_link_libraries(bench-cpu PRIVATE bench_harness OpenCL::OpenCL)

# bench_c_peer(NAME SOURCE OPTIONS...) builds the table of functions NAME at its best, whatever the build type. Strict
# C11 would forbid fused multiply-adds.
function(bench_c_peer name source)
  add_library(${name} OBJECT peers/${source})
  target_compile_options(${name} PRIVATE -O3 -march=native -ffp-contract=fast -DPEERS=${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Pantile::pantile OpenMP::OpenMP_C)
  target_link_libraries(bench-cpu PRIVATE ${name})
endfunction()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(wide -mprefer-vector-width=512)
endif()
bench_c_peer(bench_c_machine machine.c)
bench_c_peer(bench_c_plain plain.c)
bench_c_peer(bench_c_plain_wide plain.c ${wide})
bench_c_peer(bench_c_guarded tiled.c -DGUARDED=1)
bench_c_peer(bench_c_guarded_wide tiled.c -DGUARDED=1 ${wide})
bench_c_peer(bench_c_unguarded tiled.c -DGUARDED=0)
bench_c_peer(bench_c_unguarded_wide tiled.c -DGUARDED=0 ${wide})

add_custom_target(benchmarks)
add_dependencies(benchmarks bench-cpu)

# Only the toolkit's headers are needed: the driver and NVRTC are opened at run time.
find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR AND EXISTS ${CUDA_INCLUDE_DIR}/cuda.h)
  add_library(bench_cuda STATIC cuda_peer.c nvrtc_peer.c)
  target_include_directories(bench_cuda SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(bench_cuda PUBLIC bench_harness ${CMAKE_DL_LIBS})
  foreach(name gpu ptx)
    add_executable(bench-${name} ${name}.c)
    target_link_libraries(bench-${name} PRIVATE bench_cuda)
    add_dependencies(benchmarks bench-${name})
  endforeach()
else()
  message(STATUS "No CUDA headers: the GPU benchmarks are left out")
endif()

if(PANTILE_TESTS)
  # The benchmarks' kernels and peers give right results at sizes that no tile divides, with and without the passes.
  add_test(NAME bench-cpu COMMAND bench-cpu --small -r 1 -p "pantile,pantile-general,c,plain,machine,cc")
  add_test(NAME bench-cpu-no-passes COMMAND bench-cpu --small -r 1 -p "pantile,pantile-general" --disable-passes all)
  set_tests_properties(bench-cpu bench-cpu-no-passes PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
endif()
