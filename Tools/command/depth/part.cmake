foreach(name batch command settings summary_file worker)
  target_sources(isoslab_command PRIVATE depth/${name}.c)
endforeach()
list(APPEND subcommands depth)
