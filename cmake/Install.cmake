# What `cmake --install` puts in a prefix. No installed file names the prefix, so it can be moved.
#
# Components: runtime (the shared library), development (all that building against it needs) and command.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Pantile)

install(TARGETS pantile pantile_shared EXPORT PantileTargets
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE COMPONENT development)
install(EXPORT PantileTargets NAMESPACE Pantile:: DESTINATION ${package_folder} COMPONENT development)

if(PANTILE_COMMAND)
  install(TARGETS pantile_cli EXPORT PantileCommand RUNTIME COMPONENT command)
  install(EXPORT PantileCommand NAMESPACE Pantile:: DESTINATION ${package_folder} COMPONENT command)
endif()
