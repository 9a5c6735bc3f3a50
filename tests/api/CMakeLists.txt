# Tests of the public header. They run on the device that PANTILE_DEVICE names, so every back end inherits them.
file(GLOB api_sources CONFIGURE_DEPENDS *.c)
add_executable(test_api ${api_sources})
pantile_embed_text(test_api shared_kernels kernels.okl)
target_link_libraries(test_api PRIVATE pantile ${CMOCKA_LIBRARY} OpenMP::OpenMP_C Threads::Threads m)
# See spies.h.
target_link_options(test_api PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign,--wrap=posix_spawn,--wrap=memfd_create)

foreach(device cpu opencl)
  add_test(NAME api_${device} COMMAND test_api)
  set_tests_properties(api_${device} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "${PANTILE_TEST_ENVIRONMENT};PANTILE_DEVICE=${device};POCL_WORK_GROUP_SPECIALIZATION=0")
endforeach()
set_tests_properties(api_opencl PROPERTIES LABELS slow-device)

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
