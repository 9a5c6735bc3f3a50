# Faulty kernels on the check device. Correct ones are the language suite, the generated kernels and the examples.
pantile_unit_test(check_api api.c)
# The sanitizers have shadows of their own.
if(NOT PANTILE_SANITIZE)
  pantile_unit_test(check_shadow shadow.c)
endif()

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pantile_absent_test(check_findings python3)
  return()
endif()

add_test(NAME check_findings COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_findings.py)
add_test(NAME check_brute_force COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_brute_force.py 0 42)
set_property(TEST check_findings check_brute_force PROPERTY ENVIRONMENT ${PANTILE_TEST_ENVIRONMENT}
                                                            PANTILE=$<TARGET_FILE:pantile_cli>)
