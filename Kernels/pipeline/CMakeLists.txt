target_sources(isoslab_objects PRIVATE
  chain.c
  finish_mesh.c
  pictures.c
  routes.c
  steps.c)
