if(TARGET isoslab_python AND ISOSLAB_TEST_PYTHON AND NOT ISOSLAB_SANITIZE)
  add_test(NAME benchmark.prepare COMMAND "${ISOSLAB_TEST_PYTHON}" -B
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_prepare.py" --side 41)
  set_tests_properties(benchmark.prepare PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}")
endif()
