target_sources(isoslab_objects PRIVATE
  builder.c
  columns.c
  inputs.c
  on_device.c
  pieces.c
  sort.c
  threshold.c
  tuples.c
  volume.c)
