target_sources(isoslab_objects PRIVATE
  chain.c
  routes.c
  steps.c)
