isoslab_add_gtest(isoslab_measure_tests
  SOURCES measure/histogram_test.cpp measure/pores_test.cpp measure/selected.c
          measure/selection_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)

isoslab_add_gtest(isoslab_measure_fault_tests SOURCES measure/fault_test.cpp
  LIBRARIES isoslab_test_support isoslab)
isoslab_use_faulty_opencl(isoslab_measure_fault_tests)

isoslab_add_oclgrind_test(Measure isoslab_measure_tests)
