target_sources(isoslab_objects PRIVATE
  front.c
  paths.c
  phases.c
  run.c
  tortuosity.c
  wall.c)
