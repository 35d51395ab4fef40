target_sources(isoslab_objects PRIVATE
  boxes.c
  checks.c
  cpu.c
  cutout.c
  fit.c
  fit_circle.c
  fit_cupping.c
  fit_math.c
  gpu.c
  layout.c
  prepare.c
  recipe.c
  reference.c
  slice_reader.c
  slicer.c
  walk.c)
