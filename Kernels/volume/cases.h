/* Generates the case tables: which triangles cut a cell, given the corners that are inside. */
#ifndef ISOSLAB_CASES_H
#define ISOSLAB_CASES_H

#include "isoslab.h"

#include <stdbool.h>

#define ISOSLAB_MAX_CORNERS 8
#define ISOSLAB_MAX_CELL_TRIANGLES 12

typedef struct isoslab_cell_shape {
  int face_count;
  int faces[6][4];                        /* counter-clockwise from outside; -1 ends a triangle */
  double corners[ISOSLAB_MAX_CORNERS][3]; /* of a well-shaped cell, to choose between diagonals */
  bool is_two_sided; /* swapping inside and outside gives the same triangles, turned over */
} isoslab_cell_shape;

/* A point on the edge between two corners; low < high. */
typedef struct isoslab_cut_point {
  uint8_t low, high;
} isoslab_cut_point;

/* Bit c of `inside` is corner c. Returns the number of triangles, which face the outside corners.
 * What happens on a face depends on that face's corners alone, so any two cells that share a face
 * agree on it: an ambiguous face has each inside corner cut off by itself, and no other edge of the
 * surface lies in a face. */
size_t isoslab_cut_cell(const isoslab_cell_shape *shape, unsigned inside,
                        isoslab_cut_point (*triangles)[3]);

/* The table of a method for a cube, laid out as grid.h describes. */
const uint8_t *isoslab_case_table(isoslab_method method);
/* The table that a contour takes. Under marching cubes with caps it joins the capped phase as the
 * connectivity says, and the other phase by the opposite rule: 26 for 6, and 6 for 26. */
const uint8_t *isoslab_contour_table(const isoslab_contour_options *options);

#endif
