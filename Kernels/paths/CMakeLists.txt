target_sources(isoslab_objects PRIVATE
  paths.c
  phases.c
  tortuosity.c
  wall.c)
