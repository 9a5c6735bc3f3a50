find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# The OpenCL library is opened at run time, so only its headers are needed here; without them the back end says so.
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
if(OPENCL_INCLUDE_DIR)
  list(FILTER sources EXCLUDE REGEX "/device/opencl/absent\\.c$")
else()
  message(STATUS "No OpenCL headers: the opencl back end will report itself absent")
  list(FILTER sources EXCLUDE REGEX "/device/opencl/[a-z_]+\\.c$")
  list(APPEND sources device/opencl/absent.c)
endif()

# Compiled once, for both libraries. Only what pantile.h marks with PNT_API is visible.
add_library(pantile_objects OBJECT ${sources})
set_target_properties(pantile_objects PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(pantile_objects PRIVATE ${PROJECT_SOURCE_DIR}/include . ${XXHASH_INCLUDE_DIR})
if(OPENCL_INCLUDE_DIR)
  target_include_directories(pantile_objects SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  # The other project's settings reach this one, whose constant folding needs exact arithmetic.
  target_compile_options(pantile_objects PRIVATE -fno-fast-math)
  set_target_properties(pantile_objects PROPERTIES UNITY_BUILD OFF)
endif()
target_link_libraries(pantile_objects PRIVATE OpenMP::OpenMP_C Threads::Threads)

# NVTX is only headers. Without them, launches are not ranges in NVIDIA's profilers.
find_path(NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES include)
if(NVTX_INCLUDE_DIR)
  set_source_files_properties(runtime/profile/nvtx.c PROPERTIES COMPILE_DEFINITIONS PNT_HAS_NVTX
                                                                COMPILE_OPTIONS -idirafter${NVTX_INCLUDE_DIR})
endif()

# Fixed text for generated code: emit/prelude/NAME.h is pnt_prelude_NAME.
file(GLOB preludes CONFIGURE_DEPENDS emit/prelude/*.h)
foreach(prelude ${preludes})
  get_filename_component(name ${prelude} NAME_WE)
  pantile_embed_text(pantile_objects pnt_prelude_${name} ${prelude})
endforeach()
pantile_embed_text(pantile_objects pnt_prelude_check_calls abi/check_calls.h)
pantile_embed_text(pantile_objects pnt_cuda_library front/cuda/library.cuh)

# Named outright, so that a user in another language, or with another compiler, links the OpenMP that the objects call.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(PANTILE_SYSTEM_LIBRARIES gomp)
else()
  set(PANTILE_SYSTEM_LIBRARIES ${OpenMP_C_LIBRARIES})
endif()
list(APPEND PANTILE_SYSTEM_LIBRARIES pthread ${CMAKE_DL_LIBS} m)
set(PANTILE_SYSTEM_LIBRARIES ${PANTILE_SYSTEM_LIBRARIES} PARENT_SCOPE)

add_library(pantile STATIC $<TARGET_OBJECTS:pantile_objects>)
add_library(pantile_shared SHARED $<TARGET_OBJECTS:pantile_objects>)
foreach(library pantile pantile_shared)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE ${PANTILE_SYSTEM_LIBRARIES})
endforeach()
set_target_properties(pantile PROPERTIES EXPORT_NAME static)
set_target_properties(pantile_shared PROPERTIES EXPORT_NAME shared OUTPUT_NAME pantile VERSION ${PROJECT_VERSION}
                                                SOVERSION 0)
# Cached recipes are named by the build id, which not every linker gives unasked.
target_link_options(pantile INTERFACE LINKER:--build-id)
# It is never unloaded, because threads that outlive it would run its destructors.
target_link_options(pantile_shared PRIVATE LINKER:--build-id LINKER:-z,nodelete)

add_library(Pantile::static ALIAS pantile)
add_library(Pantile::shared ALIAS pantile_shared)
if(BUILD_SHARED_LIBS)
  add_library(Pantile::pantile ALIAS pantile_shared)
else()
  add_library(Pantile::pantile ALIAS pantile)
endif()
