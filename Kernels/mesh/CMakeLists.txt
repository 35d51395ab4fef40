target_sources(isoslab_objects PRIVATE
  bounds.c
  builder.c
  columns.c
  on_device.c
  part_output.c
  pieces.c
  seam.c
  sort.c
  stage_list.c
  stages.c
  summaries.c
  tuples.c
  winding.c)
