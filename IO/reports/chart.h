/* Charts as inline SVG. The report's style sheet gives their colours. */
#ifndef ISOSLAB_IO_CHART_H
#define ISOSLAB_IO_CHART_H

#include <stdio.h>

/* Values at even steps along x, or at places of their own. Texts are markup. */
typedef struct chart {
  const char *title;
  const char *x_label, *y_label;
  size_t count;
  double (*value)(const void *data, size_t index); /* not negative; NaN leaves a gap */
  const void *data;
  double first_x, step_x; /* where value 0 lies, and from one value to the next */
  int is_line;            /* else bars. Too many bars are summed, and too many points averaged. */
  int x_is_exponent;      /* x stands for 2^x */
  /* May be NULL. Where each value lies, in either order; step_x is then the width of a bar. */
  double (*x_at)(const void *data, size_t index);
  int x_is_logarithmic;     /* for a line whose places are positive */
  const char *x_unit;       /* may be NULL; plain text, and "" for an unknown unit of length */
  const char *marker_label; /* may be NULL; for a line at marker_x */
  double marker_x;
  int marker_parts_pores; /* only the bars on their side are tinted */
  int pores_are_above;
} chart;

void print_chart(FILE *stream, const chart *plot);
/* The least of 1, 2 and 5 times a power of ten that is not below `least`. */
double round_step(double least);

#endif
