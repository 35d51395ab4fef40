target_sources(isoslab_command PRIVATE
  chart.c
  findings.c
  lengths.c
  measure.c
  measurement.c
  pore_picture.c
  report.c
  sections.c)
