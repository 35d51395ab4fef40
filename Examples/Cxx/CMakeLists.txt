# cmake -S . -B build -DCMAKE_PREFIX_PATH=ISOSLAB_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(ContourVolume LANGUAGES C CXX)

find_package(Isoslab 0.1 REQUIRED COMPONENTS Filters)
add_executable(contour_volume contour_volume.cxx)
target_link_libraries(contour_volume PRIVATE Isoslab::Filters)
