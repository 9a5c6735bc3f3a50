find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(bench_harness STATIC race.c site.c suite.c support.c workloads.c)
target_include_directories(bench_harness PUBLIC ${JANSSON_INCLUDE_DIR})
target_compile_definitions(bench_harness PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(bench_harness PUBLIC Pantile::pantile ${JANSSON_LIBRARY} OpenMP::OpenMP_C m)
set_source_files_properties(workloads.c PROPERTIES COMPILE_OPTIONS -O3)

# C peers are built at their best whatever the build type. Strict C11 would forbid fused multiply-adds.
function(bench_c_peer name)
  add_library(${name} OBJECT ${ARGN})
  target_compile_options(${name} PRIVATE -O3 -march=native -ffp-contract=fast)
  target_link_libraries(${name} PRIVATE Pantile::pantile OpenMP::OpenMP_C)
endfunction()
bench_c_peer(bench_c_plain peers/plain.c peers/machine.c)
bench_c_peer(bench_c_guarded peers/tiled.c)
bench_c_peer(bench_c_unguarded peers/tiled.c)
target_compile_definitions(bench_c_guarded PRIVATE GUARDED=1 PEERS=bench_c_guarded)
target_compile_definitions(bench_c_unguarded PRIVATE GUARDED=0 PEERS=bench_c_unguarded)

find_package(OpenCL REQUIRED)
add_executable(bench-cpu cpu.c machine.c opencl_peer.c)
target_link_libraries(bench-cpu PRIVATE bench_harness bench_c_plain bench_c_guarded bench_c_unguarded OpenCL::OpenCL)

# Only the toolkit's headers are needed: the driver and NVRTC are opened at run time.
find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR AND EXISTS ${CUDA_INCLUDE_DIR}/cuda.h)
  add_executable(bench-gpu gpu.c cuda_peer.c nvrtc_peer.c)
  target_include_directories(bench-gpu SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(bench-gpu PRIVATE bench_harness ${CMAKE_DL_LIBS})
else()
  message(STATUS "No CUDA headers: the GPU benchmark is left out")
endif()

add_custom_target(benchmarks)
add_dependencies(benchmarks bench-cpu)

if(PANTILE_TESTS)
  # The benchmarks' kernels and peers give right results at sizes that no tile divides, with and without the passes.
  add_test(NAME bench-cpu COMMAND bench-cpu --small -r 1 -p "pantile,pantile-general,c,plain,machine")
  add_test(NAME bench-cpu-no-passes COMMAND bench-cpu --small -r 1 -p "pantile,pantile-general" --disable-passes all)
  set_tests_properties(bench-cpu bench-cpu-no-passes PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
endif()
