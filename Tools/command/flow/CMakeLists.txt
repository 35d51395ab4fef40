target_sources(isoslab_command PRIVATE command.c fields.c settings.c summary.c)
