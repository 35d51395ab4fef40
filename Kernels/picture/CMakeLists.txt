target_sources(isoslab_objects PRIVATE
  camera.c
  mesh_picture.c
  occlusion.c
  palette.c
  picture.c
  shading.c)
