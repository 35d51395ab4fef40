add_executable(isoslab_limit_benchmark limits.cpp)
isoslab_target_defaults(isoslab_limit_benchmark)
target_link_libraries(isoslab_limit_benchmark PRIVATE Isoslab::Core Threads::Threads ${CMAKE_DL_LIBS})
add_test(NAME benchmark.limits COMMAND isoslab_limit_benchmark --scale 0.1 --runs 1 --devices cpu)
