# Registers runs of the language driver.
include_guard(GLOBAL)

find_program(CLANG_PROGRAM clang)
find_program(OCLGRIND_PROGRAM oclgrind)
find_file(POCL_ICD pocl.icd PATHS /etc/OpenCL/vendors)

# A test that says which package it lacks. It counts as skipped, or as failed where CI is set.
function(pantile_skipped_test name package)
  add_test(NAME ${name} COMMAND sh -c "echo '${package} is not installed'; test -z \"$CI\" && exit 77; exit 1")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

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
    set(launcher ${OCLGRIND_PROGRAM} --data-races --uninitialized)
    list(PREPEND arg_ARGS --silent) # Oclgrind's findings go to standard error
  endif()
  if(NOT found)
    pantile_skipped_test(${name} ${arg_ON})
    return()
  endif()
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:language> ${arg_ARGS})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" FIXTURES_REQUIRED "${arg_FIXTURE}" LABELS
                                          "language;${arg_ON}")
endfunction()
