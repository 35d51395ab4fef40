target_sources(isoslab_objects PRIVATE
  average.c
  blocks.c
  grids.c
  joins.c
  levels.c
  post.c
  seams.c
  volumes.c)
