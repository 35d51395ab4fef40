# The checker of finished meshes, for the tests in C++ and, as a program, for those in Python.
add_library(isoslab_mesh_checker STATIC checker.cpp crossings.cpp distances.cpp topology.cpp)
add_executable(isoslab_check_mesh check_mesh.cpp)
foreach(target isoslab_mesh_checker isoslab_check_mesh)
  isoslab_target_defaults(${target})
  target_compile_options(${target} PRIVATE -O2)
endforeach()
target_link_libraries(isoslab_check_mesh PRIVATE isoslab_mesh_checker)
