target_sources(isoslab_objects PRIVATE
  process.c
  trials.c
  verdict.c)
