target_sources(isoslab_io PRIVATE
  attributes.c
  concave.c
  read_obj.c
  read_ply.c
  read_stl.c
  reader.c
  words.c)
if(with_EXPAT)
  target_sources(isoslab_io PRIVATE read_vtp.c)
endif()
