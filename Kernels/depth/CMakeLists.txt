target_sources(isoslab_objects PRIVATE
  brightness.c
  conveyor.c
  cpu.c
  deliver.c
  depth.c
  gpu.c
  host.c
  job.c
  optics.c
  pipeline.c
  reference.c)
