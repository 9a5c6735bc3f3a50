# What can be proved with the vendors' real headers and compilers, and no GPU.

foreach(vendor cuda hip)
  if(NOT ${vendor}_found)
    pantile_absent_test(declarations_${vendor} "${${vendor}_package}")
    continue()
  endif()
  add_executable(declarations_${vendor} declarations.cpp)
  target_compile_features(declarations_${vendor} PRIVATE cxx_std_17)
  target_compile_definitions(declarations_${vendor} PRIVATE $<$<STREQUAL:${vendor},cuda>:CHECK_CUDA>)
  target_include_directories(declarations_${vendor} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(declarations_${vendor} PRIVATE ${vendor}_headers)
  add_test(NAME declarations_${vendor} COMMAND declarations_${vendor})
endforeach()
