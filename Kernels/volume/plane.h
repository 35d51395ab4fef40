/* The distance from a plane, which takes the place of the samples in a slice. For all back ends.
 *
 * It is always a double, and its terms are added in the order of VTK's vtkPlane. A point that lies
 * on the plane for VTK then does so here too. */
#ifndef ISOSLAB_VOLUME_PLANE_H
#define ISOSLAB_VOLUME_PLANE_H

#include "runtime/dialect.h"

#if ISOSLAB_HAS_DOUBLE

typedef struct isoslab_plane {
  double origin[3], normal[3];
} isoslab_plane;

ISOSLAB_INLINE double isoslab_plane_term(const isoslab_plane *plane, uint32_t axis,
                                         double coordinate) {
  return (coordinate - plane->origin[axis]) * plane->normal[axis];
}

/* Never NaN. Cells around a point that has no position are left out in any case. */
ISOSLAB_INLINE double isoslab_plane_sum(double x, double y, double z) {
  double sum = x + y + z;
  return sum < 0 || sum > 0 ? sum : 0;
}

ISOSLAB_INLINE double isoslab_coordinate_at(ISOSLAB_GLOBAL const void *coordinates, bool is_double,
                                            uint64_t at) {
  return is_double ? ISOSLAB_AT(double, coordinates, at) : ISOSLAB_AT(float, coordinates, at);
}

ISOSLAB_INLINE double isoslab_plane_distance(const isoslab_plane *plane,
                                             ISOSLAB_GLOBAL const void *positions, bool is_double,
                                             uint64_t point) {
  return isoslab_plane_sum(
      isoslab_plane_term(plane, 0, isoslab_coordinate_at(positions, is_double, 3 * point)),
      isoslab_plane_term(plane, 1, isoslab_coordinate_at(positions, is_double, 3 * point + 1)),
      isoslab_plane_term(plane, 2, isoslab_coordinate_at(positions, is_double, 3 * point + 2)));
}

#endif

#if !ISOSLAB_ON_GPU
ISOSLAB_INLINE isoslab_plane isoslab_make_plane(const double *origin, const double *normal) {
  return (isoslab_plane){{origin[0], origin[1], origin[2]}, {normal[0], normal[1], normal[2]}};
}
#endif

#endif
