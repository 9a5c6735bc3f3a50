find_path(JANSSON_INCLUDE_DIR jansson.h REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(pantile_cli ${sources})
set_target_properties(pantile_cli PROPERTIES OUTPUT_NAME pantile EXPORT_NAME command
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(pantile_cli PRIVATE ${JANSSON_INCLUDE_DIR})
target_link_libraries(pantile_cli PRIVATE Pantile::static ${JANSSON_LIBRARY} m)
add_executable(Pantile::command ALIAS pantile_cli)

if(PANTILE_INSTALL AND NOT CMAKE_CROSSCOMPILING)
  set(manual ${PROJECT_BINARY_DIR}/pantile.1)
  add_custom_command(
    OUTPUT ${manual}
    COMMAND sh ${PROJECT_SOURCE_DIR}/scripts/make-manual $<TARGET_FILE:pantile_cli>
            ${CMAKE_CURRENT_SOURCE_DIR}/pantile.1.in ${manual}
    DEPENDS pantile_cli pantile.1.in ${PROJECT_SOURCE_DIR}/scripts/make-manual
    VERBATIM)
  add_custom_target(pantile_manual ALL DEPENDS ${manual})
endif()
