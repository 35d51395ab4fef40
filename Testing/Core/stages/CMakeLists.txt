# The linker sends the builder's call of isoslab_choose_stages() to own_stages.c.
isoslab_add_gtest(isoslab_stage_tests SOURCES ranges_test.cpp stages_test.cpp own_stages.c
  LIBRARIES isoslab_test_grids isoslab_objects ${CMAKE_DL_LIBS})
target_link_options(isoslab_stage_tests PRIVATE -Wl,--wrap=isoslab_choose_stages)

isoslab_add_gtest(isoslab_stage_fault_tests SOURCES fault_test.cpp
  LIBRARIES isoslab_test_support isoslab)
isoslab_use_faulty_opencl(isoslab_stage_fault_tests)
