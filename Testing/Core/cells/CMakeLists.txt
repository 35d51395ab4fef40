add_library(isoslab_test_grids STATIC grids.cpp other_grids.cpp)
isoslab_target_defaults(isoslab_test_grids)
target_compile_options(isoslab_test_grids PRIVATE -O1)
target_link_libraries(isoslab_test_grids PUBLIC isoslab_test_support)

isoslab_add_gtest(isoslab_cell_tests
  SOURCES bad_input_test.cpp control_test.cpp other_cells_test.cpp same_bytes_test.cpp
          surface_test.cpp
  LIBRARIES isoslab_test_grids isoslab)

isoslab_add_gtest(isoslab_cell_fault_tests SOURCES fault_test.cpp
  LIBRARIES isoslab_test_grids isoslab)
isoslab_use_faulty_opencl(isoslab_cell_fault_tests)

isoslab_add_gtest(isoslab_slice_and_average_tests SOURCES average_test.cpp slice_test.cpp
  LIBRARIES isoslab_test_grids isoslab)

isoslab_add_oclgrind_test(Cells isoslab_cell_tests)
isoslab_add_oclgrind_test(SlicesAndAverages isoslab_slice_and_average_tests)
