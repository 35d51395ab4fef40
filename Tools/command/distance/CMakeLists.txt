target_sources(isoslab_command PRIVATE
  command.c
  input.c
  output.c
  settings.c)
