isoslab_add_gtest(isoslab_runtime_tests SOURCES runtime/cache_test.cpp runtime/pace_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)
add_dependencies(isoslab_runtime_tests isoslab_faulty_opencl)
target_compile_definitions(isoslab_runtime_tests PRIVATE
  FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")
