isoslab_add_gtest(filters_prepare_test SOURCES prepare/closed_test.cxx prepare/prepare_test.cxx
  LIBRARIES filters_test_support)
