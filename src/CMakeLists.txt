find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(pantile STATIC ${sources})
add_library(Pantile::pantile ALIAS pantile)
set_target_properties(pantile PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(pantile PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE . ${XXHASH_INCLUDE_DIR})
target_link_libraries(pantile PRIVATE OpenMP::OpenMP_C Threads::Threads ${CMAKE_DL_LIBS} m)

# Fixed text for generated code: emit/prelude/NAME.h is pnt_prelude_NAME.
file(GLOB preludes CONFIGURE_DEPENDS emit/prelude/*.h)
foreach(prelude ${preludes})
  get_filename_component(name ${prelude} NAME_WE)
  pantile_embed(pantile pnt_prelude_${name} ${prelude})
endforeach()
