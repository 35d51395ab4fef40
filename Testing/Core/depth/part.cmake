isoslab_add_gtest(isoslab_depth_tests
  SOURCES depth/failure_test.cpp depth/method_test.cpp depth/same_bytes_test.cpp depth/scans.cpp
  LIBRARIES isoslab_test_support isoslab)

add_test(NAME Depth.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_depth_tests>)
set_tests_properties(Depth.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
