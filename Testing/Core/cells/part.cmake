add_library(isoslab_test_grids STATIC cells/grids.cpp)
isoslab_target_defaults(isoslab_test_grids)
target_compile_options(isoslab_test_grids PRIVATE -O1)
target_link_libraries(isoslab_test_grids PUBLIC isoslab_test_support)

isoslab_add_gtest(isoslab_cell_tests
  SOURCES cells/bad_input_test.cpp cells/control_test.cpp cells/same_bytes_test.cpp
          cells/surface_test.cpp
  LIBRARIES isoslab_test_grids isoslab)

isoslab_add_gtest(isoslab_cell_fault_tests SOURCES cells/fault_test.cpp
  LIBRARIES isoslab_test_grids isoslab)
add_dependencies(isoslab_cell_fault_tests isoslab_faulty_opencl)
target_compile_definitions(isoslab_cell_fault_tests PRIVATE
  FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")

add_test(NAME Cells.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_cell_tests>)
set_tests_properties(Cells.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
