target_sources(isoslab_objects PRIVATE
  builder.c
  columns.c
  on_device.c
  pieces.c
  sort.c
  summaries.c
  tuples.c
  winding.c)
