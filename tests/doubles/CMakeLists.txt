# Test doubles of the CUDA and HIP drivers (machine/machine.h), and the suites that run on them.

# Kernels run on stacks of their own, which sanitizers and shadow stacks cannot follow.
function(double_options target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -fcf-protection=none)
endfunction()

if(cuda_found OR hip_found)
  add_library(double_machine OBJECT machine/compiler.c machine/driver.c machine/support.c machine/threads.c)
  double_options(double_machine)
  target_compile_definitions(double_machine PRIVATE DOUBLE_CXX="${PANTILE_CXX}")
  pantile_embed(double_machine double_kernel_abi_text machine/kernel_abi.h)
  pantile_embed(double_machine double_device_code_text machine/device_code.hpp)
endif()

foreach(vendor cuda hip)
  if(${vendor}_found)
    add_library(${vendor}_double MODULE ${vendor}.c)
    double_options(${vendor}_double)
    target_link_libraries(${vendor}_double PRIVATE double_machine ${vendor}_headers Threads::Threads ${CMAKE_DL_LIBS})
  endif()
endforeach()

# double_test(NAME VENDOR [SWITCHES NAME=VALUE...] COMMAND ...)
function(double_test name vendor)
  cmake_parse_arguments(test "" "" "SWITCHES;COMMAND" ${ARGN})
  if(NOT ${vendor}_found)
    pantile_absent_test(${name} "${${vendor}_package}")
    return()
  endif()
  list(TRANSFORM test_SWITCHES PREPEND PANTILE_DOUBLE_)
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${PANTILE_TEST_ENVIRONMENT} ${${vendor}_double_environment}
                                     ${test_SWITCHES})
endfunction()

foreach(vendor cuda hip)
  double_test(backend_${vendor}_double ${vendor} COMMAND test_backend ${vendor})
  double_test(double_${vendor}_catches ${vendor} COMMAND test_catches ${vendor})
  double_test(failures_${vendor}_double ${vendor} COMMAND test_failures ${vendor})
endforeach()
