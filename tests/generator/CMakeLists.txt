include(../language/Suite.cmake)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pantile_absent_test(generated python3)
  return()
endif()

# The path is part of the code, so it is one that is the same in every build tree.
set(kernels kernels)
add_test(NAME generated_kernels COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${kernels} 0 8)
add_test(NAME generated_cuda_kernels COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${kernels} 0 4
                                             --cuda)
set_tests_properties(generated_kernels generated_cuda_kernels PROPERTIES FIXTURES_SETUP generated)

pantile_language_test(generated_cpu FIXTURE generated ARGS -d cpu --variants sample ${kernels})
pantile_language_test(generated_check FIXTURE generated ARGS -d check --variants general ${kernels})
pantile_language_test(generated_oclgrind ON oclgrind FIXTURE generated ARGS -d opencl:0,shared=512,block=8 --variants
                      general ${kernels})
