foreach(name block_writer crew decimal escape frame index labels mesh_file mesh_store obj output ply
             sink spool stl vtp)
  target_sources(isoslab_io PRIVATE "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
endforeach()
