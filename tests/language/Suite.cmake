# Registers runs of the language driver.
include_guard(GLOBAL)

find_program(CLANG_PROGRAM clang)
find_program(OCLGRIND_PROGRAM oclgrind)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)

# pantile_language_test(NAME [ON clang|pocl|oclgrind] [FIXTURE NAME] ARGS driver arguments...)
function(pantile_language_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ON;FIXTURE" ARGS)
  set(environment ${PANTILE_TEST_ENVIRONMENT})
  set(launcher "")
  set(found TRUE)
  if(arg_ON STREQUAL "clang")
    set(found ${CLANG_PROGRAM})
    list(APPEND environment PANTILE_CC=${CLANG_PROGRAM})
  elseif(arg_ON STREQUAL "pocl")
    set(found ${POCL_ICD})
    list(APPEND environment OCL_ICD_VENDORS=${POCL_ICD} POCL_WORK_GROUP_SPECIALIZATION=0
         POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache/pocl)
  elseif(arg_ON STREQUAL "oclgrind")
    set(found ${OCLGRIND_PROGRAM})
    # Oclgrind 21.10 cannot interpret all that its optimiser makes, and lets a new buffer inherit the shadow of a freed
    # one in the same context. Its findings go to standard error.
    set(launcher ${OCLGRIND_PROGRAM} --data-races --uninitialized --build-options -cl-opt-disable)
    list(PREPEND arg_ARGS --silent --isolate)
  endif()
  set(labels language ${arg_ON})
  if(arg_ON)
    list(APPEND labels slow-device)
  endif()
  if(NOT found)
    pantile_absent_test(${name} ${arg_ON})
    return()
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:language> ${arg_ARGS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" FIXTURES_REQUIRED "${arg_FIXTURE}" LABELS
                                          "${labels}")
endfunction()
