target_sources(isoslab_objects PRIVATE measure/otsu.c)
