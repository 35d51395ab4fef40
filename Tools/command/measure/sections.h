/* The central slices of the prepared image, in grey with the pores tinted. */
#ifndef ISOSLAB_COMMAND_SECTIONS_H
#define ISOSLAB_COMMAND_SECTIONS_H

#include "findings.h"

enum { MAX_PICTURE_SIDE = 512 };

typedef struct section {
  int axis; /* that it lies across */
  int64_t index;
  double aspect; /* its true width over its height */
  uint32_t width, height;
  uint8_t pixels[MAX_PICTURE_SIDE * MAX_PICTURE_SIDE]; /* packed, top row first */
} section;

/* What section_cut() needs at `scratch`, whatever the axis. */
size_t section_scratch_size(const isoslab_volume *image);
/* The findings must have a histogram. */
isoslab_status section_cut(section *cut, int axis, isoslab_context *context,
                           const isoslab_volume *volume, const findings *found, void *scratch);
/* Returns false if out of memory. */
bool section_print_url(FILE *stream, const section *cut);

#endif
