isoslab_add_gtest(isoslab_closing_tests
  SOURCES caps_test.cpp device_memory_test.cpp labels_test.cpp
          merging_test.cpp prepared_test.cpp resident_test.cpp
  LIBRARIES isoslab_test_support isoslab isoslab_io ${CMAKE_DL_LIBS})

isoslab_add_oclgrind_test(Closing isoslab_closing_tests)
