file(GLOB driver_sources CONFIGURE_DEPENDS driver/*.c)
add_executable(language ${driver_sources})
pantile_embed(language sequential_prelude driver/sequential_prelude.h)
target_link_libraries(language PRIVATE pantile Threads::Threads ${CMAKE_DL_LIBS} m)
