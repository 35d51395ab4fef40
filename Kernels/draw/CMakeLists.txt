target_sources(isoslab_objects PRIVATE
  batches.c
  canvas.c
  corners.c
  draw.c
  gpu.c
  host.c
  large.c
  projection.c
  resident.c)
