target_sources(isoslab_objects PRIVATE
  contour/attributes.c
  contour/cases.c
  contour/classify.c
  contour/contour.c
  contour/cpu.c
  contour/cpu_count.c
  contour/cpu_points.c
  contour/cpu_triangles.c
  contour/feed.c
  contour/flags.c
  contour/geometry.c
  contour/gpu.c
  contour/gpu_emit.c
  contour/pipeline.c
  contour/prepared.c
  contour/reference.c
  contour/slab.c
  contour/volume.c)
isoslab_add_gpu_program(isoslab_objects contour contour/kernels.h)
