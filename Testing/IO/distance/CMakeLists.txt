isoslab_add_gtest(isoslab_distance_io_tests LIBRARIES Isoslab::IO
  SOURCES field_sink_test.cpp mesh_reader_test.cpp)
target_compile_definitions(isoslab_distance_io_tests PRIVATE ISOSLAB_LIBRARIES="${libraries}")
