file(RELATIVE_PATH to_plugin "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
     "${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}/isoslab/paraview/IsoslabScript.xml")
target_sources(isoslab_command PRIVATE paraview_plugin/locate.c)
set_source_files_properties(paraview_plugin/locate.c PROPERTIES
  COMPILE_DEFINITIONS "PLUGIN_FROM_COMMAND=\"${to_plugin}\"")
list(APPEND subcommands paraview_plugin)
