target_sources(isoslab_objects PRIVATE
  conduction.c
  convergence.c
  cycle.c
  device.c
  ends.c
  fields.c
  first_level.c
  flow.c
  input.c
  levels.c
  loops.c
  mask.c
  memory.c
  ranks.c
  stokes.c
  throat.c
  voxels.c)
