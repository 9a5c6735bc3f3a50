find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# A cmocka program that may use the library's internal headers. TEST_DIR is the folder of its source.
function(pantile_unit_test name)
  add_executable(test_${name} ${ARGN})
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(test_${name} PRIVATE TEST_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(test_${name} PRIVATE pantile ${CMOCKA_LIBRARY} Threads::Threads m)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
endfunction()

# Stands for a test whose package is not installed: it is reported as skipped, and fails where CI is set.
function(pantile_absent_test name package)
  add_test(NAME ${name} COMMAND sh -c "echo '${name} needs ${package}'; test -n \"$CI\" || exit 77; exit 1")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

include(vendors.cmake)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
