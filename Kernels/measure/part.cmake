target_sources(isoslab_objects PRIVATE
  measure/batches.c
  measure/census.c
  measure/darkest.c
  measure/geometry.c
  measure/histogram.c
  measure/keys.c
  measure/labels.c
  measure/ledger.c
  measure/measure.c
  measure/otsu.c
  measure/plug.c
  measure/profile.c
  measure/reference.c
  measure/selection.c
  measure/side.c
  measure/sieve.c
  measure/tape.c)
isoslab_add_gpu_program(isoslab_objects measure measure/kernels.h)
