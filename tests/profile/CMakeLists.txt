# The profilers, and the line tables of built kernels.
find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pantile_absent_test(profile python3)
  return()
endif()

add_executable(profile_host host.c)
target_link_libraries(profile_host PRIVATE Pantile::pantile Threads::Threads)

# profile_test(NAME FOUND PACKAGE FILE CLASS [NAME=VALUE...]) runs one class of tests.
function(profile_test name found package file class)
  if(NOT ${found})
    pantile_absent_test(${name} "${package}")
    return()
  endif()
  add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${class})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${PANTILE_TEST_ENVIRONMENT} PANTILE=$<TARGET_FILE:pantile_cli>
                                     PROFILE_HOST=$<TARGET_FILE:profile_host> PANTILE_DEVICE=cpu ${ARGN})
  if(name MATCHES "^lines")
    set_property(TEST ${name} PROPERTY LABELS slow-device)
  elseif(name MATCHES "opencl")
    set_property(TEST ${name} PROPERTY LABELS pocl)
  endif()
endfunction()

profile_test(profile_files Python3_FOUND python3 test_trace.py FileTest)
profile_test(profile_cpu Python3_FOUND python3 test_trace.py DeviceTest)
profile_test(profile_cuda_double cuda_found "${cuda_package}" test_trace.py DeviceTest PANTILE_DEVICE=cuda
             ${cuda_double_environment})
profile_test(profile_opencl opencl_found "${opencl_package}" test_trace.py DeviceTest PANTILE_DEVICE=opencl)

if(NVTX_INCLUDE_DIR)
  add_library(nvtx_double MODULE nvtx_double.c)
  target_include_directories(nvtx_double SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()
profile_test(profile_nvtx NVTX_INCLUDE_DIR "the CUDA toolkit" test_trace.py NvtxTest
             NVTX_INJECTION64_PATH=${CMAKE_CURRENT_BINARY_DIR}/libnvtx_double.so)

find_program(GDB gdb)
profile_test(lines_cpu GDB gdb test_lines.py CpuTest)
profile_test(lines_cuda cuda_found "${cuda_package}" test_lines.py GpuTest ARCH=sm_90)
profile_test(lines_hip hip_found "${hip_package}" test_lines.py GpuTest ARCH=gfx90a)
