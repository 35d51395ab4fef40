target_sources(isoslab_objects PRIVATE
  band.c
  census.c
  image.c
  islands.c
  list.c
  runs.c
  shelf.c
  surfaces.c
  trace.c)
