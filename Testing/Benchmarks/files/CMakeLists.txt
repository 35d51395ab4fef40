# The programs that benchmark_files.py runs. The target isoslab_file_benchmark builds them all.
find_package(Threads REQUIRED)
add_custom_target(isoslab_file_benchmark)
add_dependencies(isoslab_file_benchmark isoslab_command)

function(isoslab_add_file_program name)
  add_executable(isoslab_${name} ${name}.cpp)
  isoslab_target_defaults(isoslab_${name})
  target_link_libraries(isoslab_${name} PRIVATE Threads::Threads ${ARGN})
  add_dependencies(isoslab_file_benchmark isoslab_${name})
endfunction()

isoslab_add_file_program(make_noise)
isoslab_add_file_program(just_read)

if(NOT TARGET VTK::IOPLY AND (ISOSLAB_VTK OR VTK_DIR))
  find_package(VTK QUIET COMPONENTS FiltersCore IOImage IOPLY)
endif()
if(TARGET VTK::FiltersCore AND TARGET VTK::IOImage AND TARGET VTK::IOPLY)
  isoslab_add_file_program(vtk_bmp_to_ply VTK::FiltersCore VTK::IOImage VTK::IOPLY)
endif()

# Only that it runs and that the counts agree; no time can fail it.
find_program(ISOSLAB_BENCHMARK_PYTHON python3)
if(ISOSLAB_BENCHMARK_PYTHON)
  add_test(NAME benchmark.files COMMAND ${ISOSLAB_BENCHMARK_PYTHON}
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_files.py" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
           "${CMAKE_CURRENT_BINARY_DIR}" --scale 0.1 --repeats 1)
endif()
