# What users install. test_package.py's FetchTest builds the library once more, so only .ci/run starts it.
find_package(Python3 3.10 COMPONENTS Interpreter)
find_program(PKG_CONFIG pkg-config)
find_program(GROFF groff)
find_program(GFORTRAN gfortran)

# package_test(PART NEEDS FOUND...)
function(package_test part needs)
  string(TOLOWER package_${part} name)
  foreach(found Python3_FOUND ${ARGN})
    if(NOT ${found})
      pantile_absent_test(${name} "${needs}")
      return()
    endif()
  endforeach()
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_package.py ${part}Test)
  set_property(TEST ${name} PROPERTY ENVIRONMENT ${PANTILE_TEST_ENVIRONMENT} BUILD=${PROJECT_BINARY_DIR})
  # All install from the one build tree.
  set_property(TEST ${name} PROPERTY RESOURCE_LOCK build-tree)
endfunction()

# A sanitised library needs its runtime in every program that uses it.
if(PANTILE_INSTALL AND NOT PANTILE_SANITIZE)
  package_test(Prefix "python3, pkg-config and groff-base" PKG_CONFIG GROFF)
  package_test(Archives "python3, dpkg-dev and file" PANTILE_SHLIBDEPS)
  package_test(Fortran "python3 and gfortran" GFORTRAN)
endif()
