isoslab_add_gtest(isoslab_prepare_tests
  SOURCES prepare/fit_test.cpp prepare/steps_test.cpp
  LIBRARIES isoslab_test_support isoslab ${CMAKE_DL_LIBS})

add_test(NAME Prepare.CleanUnderOclgrind
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh" $<TARGET_FILE:isoslab_prepare_tests>)
set_tests_properties(Prepare.CleanUnderOclgrind PROPERTIES SKIP_RETURN_CODE 77 LABELS emulated)
