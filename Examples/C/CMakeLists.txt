# cmake -S . -B build -DCMAKE_PREFIX_PATH=ISOSLAB_PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(Paraboloid LANGUAGES C)

find_package(Isoslab 0.1 REQUIRED)
add_executable(paraboloid paraboloid.c)
target_link_libraries(paraboloid PRIVATE Isoslab::Core)
