target_sources(isoslab_io PRIVATE
  block_writer.c
  chain_writer.c
  crew.c
  decimal.c
  escape.c
  frame.c
  index.c
  labels.c
  mesh_file.c
  mesh_store.c
  obj.c
  output.c
  ply.c
  sink.c
  spool.c
  stl.c
  vtp.c)
