target_sources(isoslab_objects PRIVATE
  mesh/builder.c
  mesh/columns.c
  mesh/inputs.c
  mesh/on_device.c
  mesh/pieces.c
  mesh/sort.c
  mesh/threshold.c
  mesh/tuples.c
  mesh/volume.c)
