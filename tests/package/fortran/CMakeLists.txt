cmake_minimum_required(VERSION 3.21)
project(Transpose LANGUAGES Fortran)

find_package(Pantile REQUIRED)
add_executable(transpose transpose.f90 ${Pantile_FORTRAN_SOURCE})
target_link_libraries(transpose PRIVATE Pantile::pantile)
