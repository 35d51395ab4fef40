include(sink_tests.cmake OPTIONAL)
