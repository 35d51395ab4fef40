# Benchmarks print figures beside their targets. As tests they run at a small scale, where only a
# count that differs from the peer's can fail them.
find_package(Threads REQUIRED)
add_subdirectory(files)
add_subdirectory(cells)

if(TARGET Isoslab::Filters)
  add_executable(isoslab_image_benchmark images.cpp)
  isoslab_target_defaults(isoslab_image_benchmark)
  target_link_libraries(isoslab_image_benchmark PRIVATE Isoslab::Filters Isoslab::Core VTK::FiltersCore
    Threads::Threads ${CMAKE_DL_LIBS})
  add_test(NAME benchmark.images COMMAND isoslab_image_benchmark --scale 0.12 --runs 1 --devices cpu)

  add_executable(isoslab_block_benchmark blocks.cpp)
  isoslab_target_defaults(isoslab_block_benchmark)
  target_link_libraries(isoslab_block_benchmark PRIVATE Isoslab::Filters VTK::FiltersCore)
  if(TARGET ParaView::VTKExtensionsFiltersGeneral)
    target_link_libraries(isoslab_block_benchmark PRIVATE ParaView::VTKExtensionsFiltersGeneral)
    target_compile_definitions(isoslab_block_benchmark PRIVATE WITH_PARAVIEW_CONTOUR)
  endif()
  add_test(NAME benchmark.blocks COMMAND isoslab_block_benchmark --across 3 --cells 8 --runs 1)
endif()

add_subdirectory(automatic)
add_subdirectory(depth)
add_subdirectory(distance)
add_subdirectory(draw)
add_subdirectory(finish)
add_subdirectory(frame)
add_subdirectory(limits)
add_subdirectory(measure)
add_subdirectory(prepare)
add_subdirectory(python)
add_subdirectory(simplify)
