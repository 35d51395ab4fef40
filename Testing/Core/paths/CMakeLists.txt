isoslab_add_gtest(isoslab_path_tests SOURCES paths_test.cpp pores_test.cpp
  LIBRARIES isoslab_test_support isoslab)
