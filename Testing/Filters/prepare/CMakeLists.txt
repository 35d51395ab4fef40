isoslab_add_gtest(filters_prepare_test SOURCES closed_test.cxx prepare_test.cxx
  LIBRARIES filters_test_support)
