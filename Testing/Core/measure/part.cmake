isoslab_add_gtest(isoslab_measure_tests
  SOURCES measure/histogram_test.cpp measure/pores_test.cpp measure/selected.c
          measure/selection_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)

isoslab_add_gtest(isoslab_measure_fault_tests SOURCES measure/fault_test.cpp
  LIBRARIES isoslab_test_support isoslab)
add_dependencies(isoslab_measure_fault_tests isoslab_faulty_opencl)
target_compile_definitions(isoslab_measure_fault_tests PRIVATE
  FAULTY_OPENCL="$<TARGET_FILE:isoslab_faulty_opencl>")

add_test(NAME Measure.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_measure_tests>)
set_tests_properties(Measure.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
