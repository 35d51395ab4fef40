target_sources(isoslab_objects PRIVATE
  chain.c
  finish_input.c
  finish_mesh.c
  finish_output.c
  pictures.c
  routes.c
  steps.c)
