if(TARGET isoslab_python AND ISOSLAB_TEST_PYTHON AND NOT ISOSLAB_SANITIZE)
  add_test(NAME benchmark.tensor COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_tensor.py"
           --libraries numpy --side 8 --calls 5 --profile)
  set_tests_properties(benchmark.tensor PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
endif()
