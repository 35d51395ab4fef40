add_executable(isoslab_time_measure time_measure.cpp)
isoslab_target_defaults(isoslab_time_measure)
target_link_libraries(isoslab_time_measure PRIVATE Isoslab::Core Threads::Threads)

if(ISOSLAB_TEST_PYTHON)
  add_test(NAME benchmark.measure COMMAND ${ISOSLAB_TEST_PYTHON}
           "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_measure.py" $<TARGET_FILE:isoslab_time_measure>
           --scale 0.12 --runs 1)
  set_tests_properties(benchmark.measure PROPERTIES SKIP_RETURN_CODE 77)
endif()
