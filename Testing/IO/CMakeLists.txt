add_executable(source_dump source_dump.cpp)
isoslab_target_defaults(source_dump)
find_package(Threads REQUIRED)
target_link_libraries(source_dump PRIVATE Isoslab::IO Threads::Threads)

include(sink_tests.cmake OPTIONAL)
