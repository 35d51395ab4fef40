isoslab_add_gtest(isoslab_path_tests SOURCES paths_test.cpp pores_test.cpp
  LIBRARIES isoslab_test_support isoslab)

isoslab_add_oclgrind_test(Pores isoslab_path_tests)
