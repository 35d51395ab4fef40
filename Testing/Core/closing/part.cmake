isoslab_add_gtest(isoslab_closing_tests
  SOURCES closing/caps_test.cpp closing/device_memory_test.cpp closing/labels_test.cpp
          closing/prepared_test.cpp closing/resident_test.cpp
  LIBRARIES isoslab_test_support isoslab isoslab_io ${CMAKE_DL_LIBS})

add_test(NAME Closing.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_closing_tests>)
set_tests_properties(Closing.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
