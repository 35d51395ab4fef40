target_sources(isoslab_command PRIVATE
  chart.c
  findings.c
  job.c
  lengths.c
  measure.c
  picture.c
  report.c
  sections.c)
