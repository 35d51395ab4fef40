target_sources(isoslab_objects PRIVATE
  band.c
  image.c
  islands.c
  list.c
  regions.c
  run_store.c
  runs.c
  surfaces.c
  trace.c)
