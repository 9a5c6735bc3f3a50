# The stored format, and bundles through the command on nodes that lack a compiler.
pantile_unit_test(bundle_format format.c)
target_include_directories(test_bundle_format PRIVATE ${XXHASH_INCLUDE_DIR})

find_package(Python3 3.10 COMPONENTS Interpreter)
foreach(part cpu cuda hip)
  if(NOT Python3_FOUND)
    pantile_absent_test(bundle_${part} python3)
  elseif(NOT part STREQUAL cpu AND NOT ${part}_found)
    pantile_absent_test(bundle_${part} "${${part}_package}")
  else()
    add_test(NAME bundle_${part} COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/test_command.py -k ${part})
    set_property(TEST bundle_${part} PROPERTY ENVIRONMENT ${PANTILE_TEST_ENVIRONMENT} ${${part}_double_environment}
                                              PANTILE=$<TARGET_FILE:pantile_cli>)
  endif()
endforeach()
