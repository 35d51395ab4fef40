target_sources(isoslab_command PRIVATE
  findings.c
  measure.c
  measurement.c)
