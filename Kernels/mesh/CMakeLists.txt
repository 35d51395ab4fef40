target_sources(isoslab_objects PRIVATE
  builder.c
  columns.c
  default_tolerance.c
  device_copy.c
  drawing.c
  on_device.c
  part_output.c
  pieces.c
  ranges.c
  seam.c
  sort.c
  stage_list.c
  stages.c
  summaries.c
  tuples.c
  winding.c)
