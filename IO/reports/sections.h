/* The central slices of the prepared image, each with a scale bar. */
#ifndef ISOSLAB_IO_SECTIONS_H
#define ISOSLAB_IO_SECTIONS_H

#include "isoslab_pores.h"
#include "reports/page.h"

/* Slices are grey with the pores tinted, unless there are phases. */
typedef struct section_style {
  double threshold;
  bool pores_are_above;
  const isoslab_histogram *histogram; /* may be NULL; the greys then span each slice's own values */
  const isoslab_phases *phases;       /* may be NULL; each gets a colour */
} section_style;

/* Reads them from the page's volume. */
isoslab_status sections_print(const report_page *page, const section_style *style);
/* The colour of the phase with this index, as 0xRRGGBB. */
uint32_t phase_colour(size_t index);

#endif
