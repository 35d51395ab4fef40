add_library(isoslab_test_scans STATIC depth/scans.cpp)
isoslab_target_defaults(isoslab_test_scans)
target_compile_options(isoslab_test_scans PRIVATE -O1)
target_link_libraries(isoslab_test_scans PUBLIC isoslab_test_support)

isoslab_add_gtest(isoslab_depth_tests
  SOURCES depth/failure_test.cpp depth/method_test.cpp depth/same_bytes_test.cpp
  LIBRARIES isoslab_test_scans isoslab)

isoslab_add_gtest(isoslab_depth_fault_tests SOURCES depth/fault_test.cpp
  LIBRARIES isoslab_test_scans isoslab)
add_dependencies(isoslab_depth_fault_tests isoslab_faulty_opencl)
target_compile_definitions(isoslab_depth_fault_tests PRIVATE
  FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")

add_test(NAME Depth.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_depth_tests>)
set_tests_properties(Depth.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
