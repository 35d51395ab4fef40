target_sources(isoslab_command PRIVATE
  command.c
  settings.c)
