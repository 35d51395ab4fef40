target_sources(isoslab_base PRIVATE
  threads.c)
