target_sources(isoslab_io PRIVATE
  block_writer.c
  chain_writer.c
  index.c
  labels.c
  mesh_file.c
  mesh_store.c
  obj.c
  ply.c
  sink.c
  spool.c
  stl.c
  vtp.c)
