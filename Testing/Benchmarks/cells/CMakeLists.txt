if(TARGET Isoslab::Filters)
  add_executable(isoslab_cell_benchmark unstructured.cpp)
  isoslab_target_defaults(isoslab_cell_benchmark)
  target_link_libraries(isoslab_cell_benchmark PRIVATE Isoslab::Filters Isoslab::Core VTK::FiltersCore)
  add_test(NAME benchmark.cells COMMAND isoslab_cell_benchmark --cubes 30 --runs 1 --devices cpu)
endif()

# ParaView's programs cannot load libraries that were built with a sanitizer.
find_program(ISOSLAB_PVPYTHON pvpython HINTS "${ParaView_PREFIX_PATH}/bin")
if(ISOSLAB_PVPYTHON AND ISOSLAB_PLUGIN_DIR AND NOT ISOSLAB_SANITIZE)
  add_test(NAME benchmark.cells_in_paraview
    COMMAND "${ISOSLAB_PVPYTHON}" --dr "${CMAKE_CURRENT_SOURCE_DIR}/benchmark_cells.py"
            "${PROJECT_BINARY_DIR}/${ISOSLAB_PLUGIN_DIR}/Isoslab.so" --cells 2e4 --runs 1
            --peer-runs 1)
endif()
