target_sources(isoslab_objects PRIVATE
  cavities.c
  cpu_bins.c
  cpu_filter.c
  cpu_guards.c
  cpu_screen.c
  enclosure.c
  finisher.c
  input.c
  needs.c
  normals.c
  on_device.c
  output.c
  queues.c
  smooth.c
  store.c
  walls.c
  windows.c)
