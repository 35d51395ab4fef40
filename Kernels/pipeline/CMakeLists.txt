target_sources(isoslab_objects PRIVATE
  calls.c
  chain.c
  steps.c)
