target_sources(isoslab_base PRIVATE
  fault.c
  team.c)
target_sources(isoslab_objects PRIVATE
  automatic.c
  calls.c
  choice.c
  context.c
  counts.c
  device_array.c
  devices.c
  dispatch.c
  gpu.c
  opencl.c
  planner.c
  pool.c
  program_cache.c
  ranks.c
  reading.c
  ring.c
  spare.c
  system.c
  timings.c
  transfer.c
  types.c)
