add_executable(isoslab_finish_benchmark streaming.cpp)
isoslab_target_defaults(isoslab_finish_benchmark)
target_link_libraries(isoslab_finish_benchmark PRIVATE Isoslab::Core Threads::Threads)
add_test(NAME benchmark.finish
  COMMAND isoslab_finish_benchmark --scale 0.06 --lengths 1,2 --runs 1 --devices cpu)
