/* How far a node beside a level set is from it: its distance to the tangent plane. For the host and
 * for CUDA. */
#ifndef ISOSLAB_DISTANCE_LEVEL_SET_H
#define ISOSLAB_DISTANCE_LEVEL_SET_H

#include "runtime/dialect.h"

#include <math.h>

typedef struct isoslab_level_set {
  const void *samples;
  uint64_t stride; /* in elements */
  uint32_t type, is_mask;
  double isovalue;
  int64_t dims[3];
  double steps[3]; /* each axis's spacing over the least */
} isoslab_level_set;

ISOSLAB_INLINE double isoslab_value_at(const void *samples, uint32_t type, uint64_t index) {
#define ISOSLAB_VALUE_CASE(code, T)                                                                \
  case code: return (double)ISOSLAB_AT(T, samples, index);
  switch (type) { ISOSLAB_ALL_TYPES(ISOSLAB_VALUE_CASE) }
  return 0;
}

/* Returns the level set's value, which is negative inside. It is kept finite, so that an
 * infinite sample is simply far from the surface. */
ISOSLAB_INLINE double isoslab_level_at(const isoslab_level_set *set, int64_t node) {
  double value = isoslab_value_at(set->samples, set->type, (uint64_t)node * set->stride);
  if (set->is_mask)
    return value != 0 ? -0.5 : 0.5;
  value -= set->isovalue;
  return value > 1e300 ? 1e300 : value < -1e300 ? -1e300 : value;
}

/* Returns the slope along an axis. It is the difference across the surface if that passes by the
 * node, and else a central difference. */
ISOSLAB_INLINE double isoslab_slope_along(const isoslab_level_set *set, int64_t node,
                                          int64_t stride, bool has_before, bool has_after,
                                          double level) {
  double before = has_before ? isoslab_level_at(set, node - stride) : level;
  double after = has_after ? isoslab_level_at(set, node + stride) : level;
  double back = (before < 0) != (level < 0) ? fabs(level - before) : 0;
  double ahead = (after < 0) != (level < 0) ? fabs(level - after) : 0;
  if (back > 0 || ahead > 0)
    return back > ahead ? back : ahead;
  return fabs(after - before) * (has_before && has_after ? 0.5 : 1);
}

/* `node` counts from the set's first sample, and `at` from the grid's. */
ISOSLAB_INLINE double isoslab_crossing_distance(const isoslab_level_set *set, int64_t node,
                                                const int64_t at[3]) {
  const int64_t strides[3] = {1, set->dims[0], set->dims[0] * set->dims[1]};
  double level = isoslab_level_at(set, node), slopes[3], steepest = 0, sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    slopes[axis] = isoslab_slope_along(set, node, strides[axis], at[axis] > 0,
                                       at[axis] + 1 < set->dims[axis], level) /
                   set->steps[axis];
    steepest = slopes[axis] > steepest ? slopes[axis] : steepest;
  }
  /* The slopes are scaled first, since their squares may overflow or vanish. */
  for (int axis = 0; axis < 3; axis++)
    sum += slopes[axis] / steepest * (slopes[axis] / steepest);
  return steepest > 0 ? fabs(level) / steepest / isoslab_sqrt_double(sum) : 0;
}

#endif
