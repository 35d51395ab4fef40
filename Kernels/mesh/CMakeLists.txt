target_sources(isoslab_objects PRIVATE
  builder.c
  columns.c
  on_device.c
  pieces.c
  sort.c
  tuples.c)
