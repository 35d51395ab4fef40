isoslab_add_gtest(isoslab_runtime_tests SOURCES cache_test.cpp timings_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)
isoslab_use_faulty_opencl(isoslab_runtime_tests)

isoslab_add_gtest(isoslab_sharing_tests SOURCES sharing_test.cpp
  LIBRARIES isoslab_test_support isoslab)
isoslab_add_gtest(isoslab_device_array_tests SOURCES device_array_test.cpp pool_access.c
  LIBRARIES isoslab_test_support isoslab_objects)
isoslab_use_faulty_opencl(isoslab_device_array_tests)

isoslab_add_gtest(isoslab_turn_tests SOURCES turns_test.cpp
  LIBRARIES isoslab_distance_support)

isoslab_add_gtest(isoslab_driver_tests SOURCES choice_test.cpp verdict_test.cpp
  LIBRARIES isoslab_test_support isoslab)
isoslab_use_faulty_opencl(isoslab_driver_tests)
add_dependencies(isoslab_driver_tests isoslab-try-driver)
if(ISOSLAB_HAS_CUDA)
  add_library(isoslab_mock_cuda MODULE mock_cuda.c)
  isoslab_target_defaults(isoslab_mock_cuda)
  add_dependencies(isoslab_driver_tests isoslab_mock_cuda)
  target_compile_definitions(isoslab_driver_tests PRIVATE
    MOCK_CUDA="$<TARGET_FILE:isoslab_mock_cuda>")
endif()

isoslab_add_gtest(isoslab_team_tests SOURCES team_test.cpp LIBRARIES isoslab_base)
