/* Charts as inline SVG. The report's style sheet gives their colours. */
#ifndef ISOSLAB_COMMAND_CHART_H
#define ISOSLAB_COMMAND_CHART_H

#include <stdio.h>

/* Values at even steps along x. Texts are markup. */
typedef struct chart {
  const char *title;
  const char *x_label, *y_label;
  size_t count;
  double (*value)(const void *data, size_t index); /* not negative; NaN leaves a gap */
  const void *data;
  double first_x, step_x; /* where value 0 lies, and from one value to the next */
  int is_line;            /* else bars. Too many bars are summed, and too many points averaged. */
  int x_is_exponent;      /* x stands for 2^x */
  /* If there is a label, a line at this x, and the bars on the pores' side are tinted. */
  const char *marker_label;
  double marker_x;
  int pores_are_above;
} chart;

void print_chart(FILE *stream, const chart *plot);

#endif
