target_sources(isoslab_objects PRIVATE
  labels/band.c
  labels/census.c
  labels/image.c
  labels/islands.c
  labels/list.c
  labels/runs.c
  labels/shelf.c
  labels/surfaces.c
  labels/trace.c)
