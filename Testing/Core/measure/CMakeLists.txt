isoslab_add_gtest(isoslab_measure_tests
  SOURCES histogram_test.cpp pores_test.cpp ranks_test.cpp selected.c
          selection_test.cpp
  LIBRARIES isoslab_test_support isoslab_objects)

isoslab_add_gtest(isoslab_measure_fault_tests SOURCES fault_test.cpp
  LIBRARIES isoslab_test_support isoslab)
isoslab_use_faulty_opencl(isoslab_measure_fault_tests)

isoslab_add_oclgrind_test(Measure isoslab_measure_tests)
