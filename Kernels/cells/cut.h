/* The arithmetic of triangles and points. For all back ends.
 *
 * It runs in float, and in double when the samples, the positions or the output are double. */
#ifndef ISOSLAB_CELLS_CUT_H
#define ISOSLAB_CELLS_CUT_H

#include "cells/split.h"
#include "cells/weld.h"

/* Where a point came from, for interpolating other arrays. */
typedef struct isoslab_edge_origin {
  isoslab_edge edge;
  uint64_t weight; /* the bits of a float or double, as the arithmetic was */
} isoslab_edge_origin;

/* All but `points` may be null. */
typedef struct isoslab_edge_outputs {
  ISOSLAB_GLOBAL void *points;
  ISOSLAB_GLOBAL float *normals;
  ISOSLAB_GLOBAL float *gradients;
  ISOSLAB_GLOBAL isoslab_edge_origin *origins;
} isoslab_edge_outputs;

/* What the triangles around a mesh point add up to. */
typedef struct isoslab_surroundings {
  isoslab_vector_float normal, gradient;
} isoslab_surroundings;

ISOSLAB_INLINE bool isoslab_is_finite_vector(isoslab_vector_float v) {
  return isoslab_is_finite_float(v.x) && isoslab_is_finite_float(v.y) &&
         isoslab_is_finite_float(v.z);
}

/* The sum of the triangles' unit normals, and the mean of their cells' gradients. */
ISOSLAB_INLINE isoslab_surroundings isoslab_surround(ISOSLAB_PASS_PARAMETERS, uint32_t slot,
                                                     isoslab_edge edge) {
  int64_t x = 0, y = 0, z = 0;
  isoslab_vector_float gradient = {0, 0, 0};
  uint32_t gradient_count = 0;
  for (; slot < pass->use_count && (arrays->normals || arrays->gradients); slot++) {
    uint32_t use = arrays->sorted_uses[slot];
    if (!isoslab_same_edge(arrays->edges[use], edge))
      break;
    if (arrays->normals) {
      isoslab_fixed_vector normal = arrays->normals[use / 3];
      x += normal.x;
      y += normal.y;
      z += normal.z;
    }
    if (arrays->gradients && isoslab_is_finite_vector(arrays->gradients[use / 3])) {
      gradient = isoslab_plus_float(gradient, arrays->gradients[use / 3]);
      gradient_count++;
    }
  }
  gradient = isoslab_times_float(gradient, 1 / (float)gradient_count);
  isoslab_surroundings sums = {{(float)x, (float)y, (float)z}, {0, 0, 0}};
  if (isoslab_is_finite_vector(gradient))
    sums.gradient = gradient;
  return sums;
}

#define REAL float
#define REAL_BITS uint32_t
#define REAL_FROM_BITS isoslab_float_from_bits
#define REAL_EXPONENT 0x7f800000u
#define REAL_NOISE 4e-7f /* bounds the rounding of a determinant, relative to its terms */
#include "cells/cut_math.h"

#if ISOSLAB_HAS_DOUBLE
#define REAL double
#define REAL_BITS uint64_t
#define REAL_FROM_BITS isoslab_double_from_bits
#define REAL_EXPONENT 0x7ff0000000000000ul
#define REAL_NOISE 8e-16
#include "cells/cut_math.h"
#endif

#endif
