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
install(FILES ${Pantile_FORTRAN_SOURCE} TYPE INCLUDE COMPONENT development)
install(EXPORT PantileTargets NAMESPACE Pantile:: DESTINATION ${package_folder} COMPONENT development)

write_basic_package_version_file(PantileConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/PantileConfig.cmake cmake/PantileEmbed.cmake ${PROJECT_BINARY_DIR}/PantileConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT development)

cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
           OUTPUT_VARIABLE pc_prefix)
set(pc_root "\${prefix}")
cmake_path(APPEND pc_root ${CMAKE_INSTALL_LIBDIR} OUTPUT_VARIABLE pc_libdir)
cmake_path(APPEND pc_root ${CMAKE_INSTALL_INCLUDEDIR} OUTPUT_VARIABLE pc_includedir)
list(TRANSFORM PANTILE_SYSTEM_LIBRARIES PREPEND -l REGEX "^[^/]" OUTPUT_VARIABLE pc_private)
list(JOIN pc_private " " pc_private)
configure_file(cmake/pantile.pc.in pantile.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/pantile.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT development)

if(PANTILE_COMMAND)
  install(TARGETS pantile_cli EXPORT PantileCommand RUNTIME COMPONENT command)
  install(EXPORT PantileCommand NAMESPACE Pantile:: DESTINATION ${package_folder} COMPONENT command)
  install(FILES cli/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME pantile
          COMPONENT command)
  if(NOT CMAKE_CROSSCOMPILING)
    install(FILES ${PROJECT_BINARY_DIR}/pantile.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 COMPONENT command)
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
