target_sources(isoslab_command PRIVATE
  batch.c
  command.c
  settings.c
  summary_file.c
  worker.c)
