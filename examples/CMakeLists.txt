# cmake -S . -B build -DCMAKE_PREFIX_PATH=$HOME/pm_mpi && cmake --build build
cmake_minimum_required(VERSION 3.12)
project(pm_mpi_examples C Fortran)

find_package(pmmpi 7 REQUIRED)

add_executable(heat heat.c)
add_executable(md md.f90)
target_link_libraries(heat pmmpi::pmmpi)
target_link_libraries(md pmmpi::pmmpi)
