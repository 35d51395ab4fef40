# A mock OpenCL loader; its source explains its use.
add_library(isoslab_faulty_opencl MODULE faulty_opencl.c)
isoslab_target_defaults(isoslab_faulty_opencl)
target_include_directories(isoslab_faulty_opencl SYSTEM PRIVATE ${ISOSLAB_OPENCL_INCLUDE_DIR})
target_link_libraries(isoslab_faulty_opencl PRIVATE ${CMAKE_DL_LIBS})

add_library(isoslab_test_support STATIC support.cpp)
isoslab_target_defaults(isoslab_test_support)
target_link_libraries(isoslab_test_support PUBLIC GTest::gtest)
target_include_directories(isoslab_test_support PUBLIC "${PROJECT_SOURCE_DIR}/Kernels/include")

isoslab_add_gtest(isoslab_core_tests
  SOURCES bad_input_test.cpp budget_test.cpp geometry_test.cpp large_test.cpp same_bytes_test.cpp
          streaming_test.cpp summaries_test.cpp surface_test.cpp
  LIBRARIES isoslab_test_support isoslab)

isoslab_add_gtest(isoslab_inner_tests
  SOURCES inner_test.cpp inner_access.c runtime/launcher_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)

# Drivers load once in a process, so tests with the mock have a program of their own.
isoslab_add_gtest(isoslab_fault_tests SOURCES fault_test.cpp LIBRARIES isoslab_test_support isoslab)
isoslab_use_faulty_opencl(isoslab_fault_tests)

isoslab_add_oclgrind_test(Core isoslab_core_tests)
add_test(NAME Core.NeonClassifiesAsPlainC
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/neon.sh" "${PROJECT_SOURCE_DIR}")
set_tests_properties(Core.NeonClassifiesAsPlainC PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)

add_executable(isoslab_classify_check classify_check.c)
isoslab_target_defaults(isoslab_classify_check)
target_link_libraries(isoslab_classify_check PRIVATE isoslab_objects)
add_test(NAME Core.SimdClassifiesAsPlainC COMMAND isoslab_classify_check)

add_executable(isoslab_c_example "${PROJECT_SOURCE_DIR}/Examples/C/paraboloid.c")
isoslab_target_defaults(isoslab_c_example)
target_link_libraries(isoslab_c_example PRIVATE Isoslab::Core)
add_test(NAME Core.CExample COMMAND isoslab_c_example)
set_tests_properties(Core.CExample PROPERTIES
  PASS_REGULAR_EXPRESSION "414 points and 824 triangles on cpu")

add_test(NAME Core.HeaderHasTheProjectsVersion COMMAND isoslab_command --version)
set_tests_properties(Core.HeaderHasTheProjectsVersion PROPERTIES
  PASS_REGULAR_EXPRESSION "^isoslab ${PROJECT_VERSION}\n")

add_subdirectory(cells)
add_subdirectory(closing)
add_subdirectory(depth)
add_subdirectory(distance)
add_subdirectory(draw)
add_subdirectory(finish)
add_subdirectory(flow)
add_subdirectory(measure)
add_subdirectory(paths)
add_subdirectory(pipeline)
add_subdirectory(prepare)
add_subdirectory(runtime)
add_subdirectory(simplify)
add_subdirectory(stages)
