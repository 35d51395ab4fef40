/* The arithmetic of a mesh point, and a cell's handedness. Shared by all back ends.
 *
 * It runs in float, and in double when the samples, the positions or the output are double. */
#ifndef ISOSLAB_POINTS_H
#define ISOSLAB_POINTS_H

#include "volume/grid.h"

/* Where a point came from, for interpolating other arrays. */
typedef struct isoslab_origin {
  uint64_t edge;   /* 8 * sample + step */
  uint64_t weight; /* the bits of a float or double, as the arithmetic was */
} isoslab_origin;

/* All but `points` may be null. */
typedef struct isoslab_point_outputs {
  ISOSLAB_GLOBAL void *points;
  ISOSLAB_GLOBAL float *normals;
  ISOSLAB_GLOBAL float *gradients;
  ISOSLAB_GLOBAL isoslab_origin *origins;
} isoslab_point_outputs;

/* The samples around one end of an edge, as distances from it. Each is 0 at the border. */
typedef struct isoslab_stencil {
  uint64_t back[3], ahead[3];
} isoslab_stencil;

ISOSLAB_INLINE isoslab_stencil isoslab_stencil_at(const isoslab_grid *grid, uint32_t x, uint32_t y,
                                                  uint32_t z) {
  isoslab_stencil stencil;
  stencil.back[0] = x > 0;
  stencil.back[1] = y > 0 ? grid->nx : 0;
  stencil.back[2] = z > 0 ? grid->slice : 0;
  stencil.ahead[0] = x + 1 < grid->nx;
  stencil.ahead[1] = y + 1 < grid->ny ? grid->nx : 0;
  stencil.ahead[2] = z + 1 < grid->nz ? grid->slice : 0;
  return stencil;
}

#define REAL float
#include "contour/point_math.h"
#undef REAL

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#include "contour/point_math.h"
#undef REAL
#endif

/* Whether the cell's triangles must be wound the other way to agree with their normals. */
ISOSLAB_INLINE bool isoslab_is_mirrored(const isoslab_grid *grid, const isoslab_field *field,
                                        uint32_t x, uint32_t y, uint32_t z) {
  if (grid->layout == ISOSLAB_LAYOUT_IMAGE)
    return grid->is_mirrored;
#if ISOSLAB_HAS_DOUBLE
  if (grid->position_type == ISOSLAB_TYPE_DOUBLE)
    return isoslab_is_left_handed_double(grid, field, x, y, z) != (bool)grid->caps_below;
#endif
  return isoslab_is_left_handed_float(grid, field, x, y, z) != (bool)grid->caps_below;
}

#endif
