# Tests of the public header. They run on the device that PANTILE_DEVICE names, so every back end inherits them.
file(GLOB api_sources CONFIGURE_DEPENDS *.c)
add_executable(test_api ${api_sources})
pantile_embed_text(test_api shared_kernels kernels.okl)
target_link_libraries(test_api PRIVATE pantile ${CMOCKA_LIBRARY} OpenMP::OpenMP_C Threads::Threads m)
# See spies.h.
set(spied malloc calloc realloc posix_memalign strdup asprintf vasprintf free mmap munmap fdopendir open_memstream
          open openat read write close rename renameat mkdtemp memfd_create posix_spawn dlopen
          pnt_alloc pnt_processor_get)
list(TRANSFORM spied PREPEND LINKER:--wrap=)
target_link_options(test_api PRIVATE ${spied})
set_source_files_properties(spies.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_api PRIVATE IS_SANITIZED=$<BOOL:${PANTILE_SANITIZE}>)

foreach(device cpu opencl)
  add_test(NAME api_${device} COMMAND test_api)
  set_tests_properties(api_${device} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT};PANTILE_DEVICE=${device};POCL_WORK_GROUP_SPECIALIZATION=0")
endforeach()
set_tests_properties(api_opencl PROPERTIES LABELS slow-device)

add_test(NAME api_hiprtc COMMAND test_api cuda_source hiprtc_takes_a_native_kernel)
set_tests_properties(api_hiprtc PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT};PANTILE_DEVICE=cpu")

# The profilers read their switches once, so they need a process of their own. It writes traces in a folder of its own.
add_test(NAME api_profiled COMMAND sh -ec [[
  folder=$(mktemp -d); trap 'rm -r "$folder"' EXIT; export PANTILE_TRACE="$folder/trace.json" PANTILE_PROFILE=1
  "$0" faults memory_fails_in_a_launch; "$0" forks; "$0" soak handles_leave_nothing]] $<TARGET_FILE:test_api>)
set_tests_properties(api_profiled PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT};PANTILE_DEVICE=cpu")

if(PANTILE_CXX)
  add_executable(test_api_cxx from_cxx.cpp)
  set_target_properties(test_api_cxx PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)
  target_compile_options(test_api_cxx PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
  target_link_libraries(test_api_cxx PRIVATE pantile)
  add_test(NAME api_cxx COMMAND test_api_cxx)
  set_tests_properties(api_cxx PROPERTIES ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT}")
else()
  pantile_absent_test(api_cxx g++)
endif()
