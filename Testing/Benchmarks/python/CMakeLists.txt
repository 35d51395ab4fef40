if(TARGET isoslab_python AND ISOSLAB_TEST_PYTHON AND NOT ISOSLAB_SANITIZE)
  add_test(NAME benchmark.tensor COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_tensor.py"
           --libraries numpy --side 8 --calls 5 --profile)
  add_test(NAME benchmark.distance_in_place COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_distance.py" --library numpy --side 32 --runs 1)
  add_test(NAME benchmark.pore_sizes COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_pore_sizes.py"
           --side 24 --devices cpu,reference --runs 1 --peer-runs 0)
  set_tests_properties(benchmark.tensor benchmark.distance_in_place benchmark.pore_sizes PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
endif()
