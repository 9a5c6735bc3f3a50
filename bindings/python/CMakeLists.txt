# The Python package. pip runs this through scikit-build-core; see pyproject.toml at the root.
cmake_minimum_required(VERSION 3.21)
project(PantilePython LANGUAGES C CXX)

set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(PANTILE_COMMAND ON)
# With the archive, a wheel's command needs no Jansson where it is installed.
find_library(JANSSON_LIBRARY NAMES libjansson.a jansson)
add_subdirectory(${root} pantile)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN pantile ${sources})
# Most of the time to compile a file goes to nanobind's headers.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(_core PRIVATE -Wall -Wextra $<$<BOOL:${PANTILE_WERROR}>:-Werror>)

# A plan prints as `pantile explain` prints it.
add_library(plan_text STATIC ${root}/cli/explain_map.c ${root}/cli/explain_text.c ${root}/cli/units.c)
set_target_properties(plan_text PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(plan_text INTERFACE ${root}/cli)
target_link_libraries(plan_text PUBLIC Pantile::static m)

# The module keeps its copy of the library to itself, whatever other copy the process has loaded.
target_link_libraries(_core PRIVATE plan_text)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

nanobind_add_stub(core_stub MODULE _core OUTPUT _core.pyi PYTHON_PATH $<TARGET_FILE_DIR:_core> DEPENDS _core
                  INCLUDE_PRIVATE)

install(TARGETS _core LIBRARY DESTINATION pantile)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_core.pyi DESTINATION pantile)
install(TARGETS pantile_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
