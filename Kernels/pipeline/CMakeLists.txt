target_sources(isoslab_objects PRIVATE
  chain.c
  pictures.c
  routes.c
  steps.c)
