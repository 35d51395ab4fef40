add_executable(isoslab_depth_benchmark memory.cpp)
isoslab_target_defaults(isoslab_depth_benchmark)
target_link_libraries(isoslab_depth_benchmark PRIVATE Isoslab::Core Threads::Threads)

get_target_property(has_wire_scans isoslab_io ISOSLAB_HAS_WIRE_SCANS)
if(has_wire_scans)
  target_sources(isoslab_depth_benchmark PRIVATE files.cpp)
  target_compile_definitions(isoslab_depth_benchmark PRIVATE WITH_FILES OMPI_SKIP_MPICXX
                             MPICH_SKIP_MPICXX)
  target_link_libraries(isoslab_depth_benchmark PRIVATE "${ISOSLAB_HDF5_LIBRARY}")
  get_directory_property(hdf5_includes DIRECTORY "${PROJECT_SOURCE_DIR}/IO" DEFINITION hdf5_includes)
  target_include_directories(isoslab_depth_benchmark SYSTEM PRIVATE ${hdf5_includes})
endif()
add_test(NAME benchmark.depth COMMAND isoslab_depth_benchmark --size 64 --images 150 --depths 50
  --runs 1 --devices cpu --batch 2 --command $<TARGET_FILE:isoslab_command>
  --folder "${CMAKE_CURRENT_BINARY_DIR}")
