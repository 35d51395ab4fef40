isoslab_add_gtest(isoslab_prepare_tests
  SOURCES prepare/fit_test.cpp prepare/steps_test.cpp
  LIBRARIES isoslab_test_support isoslab ${CMAKE_DL_LIBS})

isoslab_add_oclgrind_test(Prepare isoslab_prepare_tests)
