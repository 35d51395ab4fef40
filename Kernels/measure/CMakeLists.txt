target_sources(isoslab_objects PRIVATE
  batches.c
  components.c
  darkest.c
  geometry.c
  histogram.c
  joining.c
  keys.c
  labels.c
  measure.c
  paged_list.c
  plug.c
  profile.c
  reference.c
  segmenter.c
  selection.c
  side.c)
