target_sources(isoslab_objects PRIVATE
  fit.c)
