target_sources(isoslab_io PRIVATE
  block_writer.c
  chain_writer.c
  glb.c
  index.c
  labels.c
  mesh_arrays.c
  mesh_file.c
  mesh_store.c
  obj.c
  ply.c
  relay.c
  sink.c
  spool.c
  stl.c
  vtp.c)
if(with_ZLIB)
  target_sources(isoslab_io PRIVATE three_mf.c zip_writer.c)
endif()
