add_executable(isoslab_auto_benchmark automatic.cpp)
isoslab_target_defaults(isoslab_auto_benchmark)
target_link_libraries(isoslab_auto_benchmark PRIVATE Isoslab::Core Threads::Threads)
add_test(NAME benchmark.auto COMMAND isoslab_auto_benchmark --sizes 32,64 --devices cpu --pause 0)
