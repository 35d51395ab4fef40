/* All that `isoslab measure` has found, as its text, its JSON and its report show it. */
#ifndef ISOSLAB_COMMAND_FINDINGS_H
#define ISOSLAB_COMMAND_FINDINGS_H

#include "terminal.h"

#include <isoslab.h>

typedef enum figure_kind { FIGURE_COUNT, FIGURE_NUMBER, FIGURE_SHARE } figure_kind;

/* One line of the results. A value that is not finite is null in JSON. */
typedef struct figure {
  const char *key; /* in JSON */
  const char *label;
  figure_kind kind;
  double values[3];
  int has_axes;     /* then there is a value for each of x, y and z */
  int length_power; /* from -1 to 3: 2 for an area */
  const char *note; /* may be NULL */
} figure;

enum { MAX_FIGURES = 32 };

typedef struct findings {
  const char *input;
  const char *unit;                       /* of length; may be "" */
  isoslab_volume image;                   /* the prepared one's extent and geometry */
  const isoslab_preparation *preparation; /* fitted */
  isoslab_measure_options options;
  const isoslab_measures *measures;
  const isoslab_paths *paths; /* NULL if they were left out */
  const char *why_no_paths;
  char device[64];
  uint64_t slab_count;
  double seconds;
  figure figures[MAX_FIGURES];
  size_t figure_count;
} findings;

void findings_add(findings *found, figure line);
/* Adds the figures of found->measures. */
void findings_add_measures(findings *found);

int pores_are_above(const findings *found);
/* The axis across a plane image; -1 for a volume. */
int thin_axis(const findings *found);
/* NaN if no voxel of the slice counts. */
double slice_porosity(const isoslab_measures *measures, size_t slice);
/* Without the note. With is_markup, the unit is escaped. */
void print_figure(FILE *stream, const findings *found, const figure *line, int is_markup);

/* On stdout. */
void findings_print_text(const findings *found);
void findings_print_json(const findings *found);

#endif
