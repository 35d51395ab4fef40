target_sources(isoslab_objects PRIVATE
  batches.c
  census.c
  darkest.c
  geometry.c
  histogram.c
  keys.c
  labels.c
  ledger.c
  measure.c
  otsu.c
  plug.c
  profile.c
  reference.c
  selection.c
  side.c
  sieve.c
  tape.c)
