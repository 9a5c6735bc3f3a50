# A project of a user's, which takes Pantile from an installed prefix, or from the git repository at PANTILE_URL.
cmake_minimum_required(VERSION 3.21)
project(Transposition C)

if(PANTILE_URL)
  include(FetchContent)
  FetchContent_Declare(Pantile GIT_REPOSITORY ${PANTILE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Pantile)
else()
  find_package(Pantile 0.1 REQUIRED)
endif()

add_executable(transpose main.c)
target_link_libraries(transpose PRIVATE Pantile::pantile)
pantile_embed(transpose kernels kernels/all.okl INCLUDE_DIRS include)

# The same program, with code that is built now, for this machine.
if(TARGET Pantile::command)
  add_custom_command(
    OUTPUT all.bundle
    COMMAND Pantile::command compile kernels/all.okl -I include tile=32 --output ${CMAKE_CURRENT_BINARY_DIR}/all.bundle
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    DEPENDS kernels/all.okl include/transpose.okl)
  foreach(kind shared static)
    add_executable(bundled_${kind} main.c)
    target_compile_definitions(bundled_${kind} PRIVATE KERNELS="all.bundle")
    target_link_libraries(bundled_${kind} PRIVATE Pantile::${kind})
    pantile_embed(bundled_${kind} kernels ${CMAKE_CURRENT_BINARY_DIR}/all.bundle)
  endforeach()
  add_dependencies(bundled_static bundled_shared) # so that the two do not make the bundle at once
endif()
