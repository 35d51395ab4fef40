isoslab_add_gtest(isoslab_prepare_tests
  SOURCES fit_test.cpp steps_test.cpp
  LIBRARIES isoslab_test_support isoslab ${CMAKE_DL_LIBS})

isoslab_add_oclgrind_test(Prepare isoslab_prepare_tests)
