add_library(isoslab_test_scans STATIC scans.cpp)
isoslab_target_defaults(isoslab_test_scans)
target_compile_options(isoslab_test_scans PRIVATE -O1)
target_link_libraries(isoslab_test_scans PUBLIC isoslab_test_support)

isoslab_add_gtest(isoslab_depth_tests
  SOURCES failure_test.cpp method_test.cpp same_bytes_test.cpp
  LIBRARIES isoslab_test_scans isoslab)

isoslab_add_gtest(isoslab_depth_fault_tests SOURCES fault_test.cpp
  LIBRARIES isoslab_test_scans isoslab)
isoslab_use_faulty_opencl(isoslab_depth_fault_tests)

isoslab_add_oclgrind_test(Depth isoslab_depth_tests)
