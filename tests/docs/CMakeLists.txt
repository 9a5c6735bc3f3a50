# The samples of each page. Those that need the Python package are run by tests/python.
include(../language/Suite.cmake)

# What the pages show only a part of.
add_executable(docs_fragments fragments.c)
target_link_libraries(docs_fragments PRIVATE Pantile::pantile)
add_test(NAME docs_fragments COMMAND docs_fragments)
set_tests_properties(docs_fragments PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
pantile_language_test(docs_kernels ARGS -d cpu --variants sample ${CMAKE_CURRENT_SOURCE_DIR}/kernels)

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  pantile_absent_test(docs python3)
  return()
endif()

# Samples link the library by hand, which a sanitised one does not allow.
if(PANTILE_SANITIZE)
  return()
endif()

add_test(NAME docs_runner COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_samples.py)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page ${pages})
  get_filename_component(name ${page} NAME_WE)
  add_test(NAME docs_${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/samples.py ${page} --python=no
                                     --build ${PROJECT_BINARY_DIR})
  set_tests_properties(docs_${name} PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}" SKIP_RETURN_CODE 77)
  # It installs from the build tree, as tests/package does.
  if(name STREQUAL install)
    set_property(TEST docs_${name} PROPERTY RESOURCE_LOCK build-tree)
  endif()
endforeach()
