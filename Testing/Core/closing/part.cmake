isoslab_add_gtest(isoslab_closing_tests
  SOURCES closing/caps_test.cpp closing/device_memory_test.cpp closing/labels_test.cpp
          closing/merging_test.cpp closing/prepared_test.cpp closing/resident_test.cpp
  LIBRARIES isoslab_test_support isoslab isoslab_io ${CMAKE_DL_LIBS})

isoslab_add_oclgrind_test(Closing isoslab_closing_tests)
