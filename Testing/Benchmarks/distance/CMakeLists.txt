add_executable(isoslab_distance_benchmark fields.cpp)
isoslab_target_defaults(isoslab_distance_benchmark)
target_link_libraries(isoslab_distance_benchmark PRIVATE Isoslab::Core Threads::Threads)
if(ISOSLAB_MPI)
  find_package(MPI QUIET COMPONENTS C)
endif()
if(ISOSLAB_MPI AND MPI_C_FOUND)
  target_link_libraries(isoslab_distance_benchmark PRIVATE MPI::MPI_C)
  target_compile_definitions(isoslab_distance_benchmark PRIVATE
    WITH_MPI OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
foreach(case terrain rock)
  add_test(NAME benchmark.distance.${case} COMMAND isoslab_distance_benchmark
    --case ${case} --dims 60,50,40 --runs 1 --devices reference,cpu)
endforeach()

if(TARGET isoslab_python AND ISOSLAB_TEST_PYTHON AND NOT ISOSLAB_SANITIZE)
  foreach(peer scipy skfmm vtk)
    add_test(NAME benchmark.distance.${peer} COMMAND "${ISOSLAB_TEST_PYTHON}" -B
      "${CMAKE_CURRENT_SOURCE_DIR}/peers.py" ${peer} --scale 0.2 --runs 1 --devices cpu)
    set_tests_properties(benchmark.distance.${peer} PROPERTIES SKIP_RETURN_CODE 77
      ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
  endforeach()
endif()
