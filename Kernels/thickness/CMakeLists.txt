target_sources(isoslab_objects PRIVATE
  levels.c
  openings.c
  reference.c
  sizes.c)
