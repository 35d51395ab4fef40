file(RELATIVE_PATH to_plugin "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
     "${PROJECT_BINARY_DIR}/${ISOSLAB_PYTHON_DIR}/isoslab/paraview/IsoslabScript.xml")
target_sources(isoslab_command PRIVATE locate.c)
set_source_files_properties(locate.c TARGET_DIRECTORY isoslab_command PROPERTIES
  COMPILE_DEFINITIONS "PLUGIN_FROM_COMMAND=\"${to_plugin}\"")
