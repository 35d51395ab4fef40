target_sources(isoslab_objects PRIVATE
  band.c
  contact_search.c
  image.c
  islands.c
  list.c
  phases.c
  regions.c
  run_store.c
  runs.c
  surfaces.c
  trace.c)
