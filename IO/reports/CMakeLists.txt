target_sources(isoslab_io PRIVATE
  chart.c
  figures.c
  flow_report.c
  measure_charts.c
  measure_figures.c
  measure_report.c
  page.c
  pore_picture.c
  sections.c)
