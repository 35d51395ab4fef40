/* The levels at which planes slice a dataset; see by_plane in isoslab.h. */
#ifndef ISOSLAB_PLANE_H
#define ISOSLAB_PLANE_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The plane's value at the rear of a dataset, give or take rounding. Unless the rear is an image's
 * face, no level lies in this range. */
typedef struct isoslab_rear {
  double low, high;
} isoslab_rear;

/* `image` gives an extent and its geometry, and is NULL for any other dataset. */
ISOSLAB_API void isoslab_find_rear(const isoslab_volume *image,
                                   const isoslab_contour_options *options, isoslab_rear *rear);

/* Stores a level for each of the options' isovalues, which move the plane by multiples of its
 * normal. `rears` are those of all blocks. A point on the plane counts as in front of it, so a
 * plane on the rearmost face would cut nothing. It moves inwards by the last bits of a double. */
ISOSLAB_API void isoslab_plane_levels(const isoslab_contour_options *options,
                                      const isoslab_rear *rears, size_t rear_count, double *levels);

#ifdef __cplusplus
}
#endif

#endif
