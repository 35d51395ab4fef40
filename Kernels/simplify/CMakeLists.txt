target_sources(isoslab_objects PRIVATE
  borders.c
  boxes.c
  copies.c
  joins.c
  nesting.c
  rounds.c
  walls.c
  whole.c
  window.c)
