foreach(name concave read_obj read_ply read_stl reader words)
  target_sources(isoslab_io PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
endforeach()
