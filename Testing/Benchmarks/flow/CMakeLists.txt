if(TARGET isoslab_python AND ISOSLAB_TEST_PYTHON AND NOT ISOSLAB_SANITIZE)
  add_test(NAME benchmark.flow COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_flow.py" speed size bias
           --devices cpu,reference --sides 32,48 --cube 12 --cube-count 1 --runs 1)
  set_tests_properties(benchmark.flow PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
endif()
