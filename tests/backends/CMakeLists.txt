# The back ends below the runtime, with kernels written in the vendors' own languages. Each program takes the name of a
# back end. tests/doubles runs them on the doubles.

add_library(backend_rig STATIC rig.c)
target_include_directories(backend_rig PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(backend_rig PUBLIC pantile ${CMOCKA_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
pantile_embed_text(backend_rig rig_dialects_text dialects.h)

foreach(program backend catches failures)
  add_executable(test_${program} ${program}.c)
  target_link_libraries(test_${program} PRIVATE backend_rig)
endforeach()

find_program(OCLGRIND oclgrind)
if(opencl_found)
  add_test(NAME backend_opencl COMMAND test_backend opencl)
  set_tests_properties(backend_opencl PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}" LABELS pocl)
else()
  pantile_absent_test(backend_opencl "${opencl_package}")
endif()

# Oclgrind is no CPU device, so this is where pinned buffers are mirrored. It cannot be preloaded before a sanitizer.
if(NOT opencl_found OR NOT OCLGRIND)
  pantile_absent_test(backend_oclgrind oclgrind)
elseif(NOT PANTILE_SANITIZE)
  add_test(NAME backend_oclgrind COMMAND ${OCLGRIND} $<TARGET_FILE:test_backend> opencl)
  set_tests_properties(backend_oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION "Invalid (read|write)")
endif()
