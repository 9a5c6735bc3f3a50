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

add_library(pantile STATIC ${sources})
add_library(Pantile::pantile ALIAS pantile)
set_target_properties(pantile PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(pantile PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE . ${XXHASH_INCLUDE_DIR})
if(OPENCL_INCLUDE_DIR)
  target_include_directories(pantile SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
endif()
target_link_libraries(pantile PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)
# Cached recipes are named by the build id, which not every linker gives unasked.
target_link_options(pantile PUBLIC LINKER:--build-id)

# Fixed text for generated code: emit/prelude/NAME.h is pnt_prelude_NAME.
file(GLOB preludes CONFIGURE_DEPENDS emit/prelude/*.h)
foreach(prelude ${preludes})
  get_filename_component(name ${prelude} NAME_WE)
  pantile_embed(pantile pnt_prelude_${name} ${prelude})
endforeach()
pantile_embed(pantile pnt_prelude_check_calls abi/check_calls.h)
