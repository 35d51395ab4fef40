isoslab_add_gtest(isoslab_sink_tests
  SOURCES sink_format_test.cpp sink_failure_test.cpp sink_index_test.cpp sink_output_test.cpp
          sink_readers.cpp
  LIBRARIES Isoslab::IO)
