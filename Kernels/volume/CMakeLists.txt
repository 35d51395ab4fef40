target_sources(isoslab_objects PRIVATE
  cases.c
  classify.c
  extent.c
  inputs.c
  otsu.c
  plane.c
  threshold.c)
