target_sources(isoslab_command PRIVATE
  measure/chart.c
  measure/findings.c
  measure/job.c
  measure/lengths.c
  measure/measure.c
  measure/picture.c
  measure/report.c
  measure/sections.c)
list(APPEND subcommands measure)
