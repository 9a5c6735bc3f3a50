# find_package(Pantile) gives pantile_embed, the path of the Fortran module in Pantile_FORTRAN_SOURCE, and these targets:
#   Pantile::pantile   the shared library, as is Pantile::shared
#   Pantile::static    the static library
#   Pantile::command   the command, if it is installed
include("${CMAKE_CURRENT_LIST_DIR}/PantileTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PantileCommand.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/PantileEmbed.cmake")
get_target_property(Pantile_FORTRAN_SOURCE Pantile::shared INTERFACE_INCLUDE_DIRECTORIES)
string(APPEND Pantile_FORTRAN_SOURCE /pantile.f90)
if(NOT TARGET Pantile::pantile)
  add_library(Pantile::pantile INTERFACE IMPORTED)
  set_target_properties(Pantile::pantile PROPERTIES INTERFACE_LINK_LIBRARIES Pantile::shared)
endif()
