target_sources(isoslab_objects PRIVATE
  brightness.c
  chunk_loop.c
  chunks.c
  cpu.c
  deliver.c
  depth.c
  depth_job.c
  gpu.c
  host.c
  optics.c
  reference.c)
