foreach(name command input output settings)
  target_sources(isoslab_command PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
endforeach()
list(APPEND subcommands distance)
