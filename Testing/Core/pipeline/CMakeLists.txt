isoslab_add_gtest(isoslab_chain_tests SOURCES chain_test.cpp
  LIBRARIES isoslab_test_support isoslab)
