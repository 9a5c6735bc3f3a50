# find_package(Pantile) gives pantile_embed and these targets:
#   Pantile::pantile   the shared library, as is Pantile::shared
#   Pantile::static    the static library
#   Pantile::command   the command, if it is installed
include("${CMAKE_CURRENT_LIST_DIR}/PantileTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PantileCommand.cmake" OPTIONAL)
include("${CMAKE_CURRENT_LIST_DIR}/PantileEmbed.cmake")
if(NOT TARGET Pantile::pantile)
  add_library(Pantile::pantile INTERFACE IMPORTED)
  set_target_properties(Pantile::pantile PROPERTIES INTERFACE_LINK_LIBRARIES Pantile::shared)
endif()
