target_sources(isoslab_objects PRIVATE
  calls.c
  chain.c
  routes.c
  steps.c)
