target_sources(isoslab_objects PRIVATE
  attributes.c
  contour.c
  cpu.c
  cpu_count.c
  cpu_points.c
  cpu_triangles.c
  feed.c
  flags.c
  geometry.c
  gpu.c
  gpu_emit.c
  parts.c
  prepared.c
  reference.c
  slab.c
  slab_loop.c
  volume.c)
