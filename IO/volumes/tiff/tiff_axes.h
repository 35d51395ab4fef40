/* How a TIFF's planes, which are its 2-D pictures in order, divide into slices, times and channels.
 */
#ifndef ISOSLAB_IO_TIFF_AXES_H
#define ISOSLAB_IO_TIFF_AXES_H

#include "volumes/source.h"

typedef enum tiff_axis { AXIS_Z, AXIS_TIME, AXIS_CHANNEL, AXIS_COUNT } tiff_axis;

typedef struct tiff_axes {
  const char *writer; /* of the description, for messages; NULL without one */
  int64_t lengths[AXIS_COUNT], strides[AXIS_COUNT];
  int64_t plane_count;     /* stops at INT64_MAX */
  int64_t first_plane;     /* of the chosen channel */
  text_list channel_names; /* "" for a channel that has none */
  double interval;         /* between times, or 0 */
  bool is_run;             /* only the first page is described, and the other planes follow it */
  bool samples_are_planes; /* a page's separate samples count as planes, not as its colours */
} tiff_axes;

/* One plane. */
tiff_axes tiff_axes_start(const char *writer);
/* Adds an axis that varies more slowly than those before it. */
void tiff_axes_add(tiff_axes *axes, tiff_axis axis, int64_t length);
/* Compares them with the planes that the file has. A description that does not count those is set
 * aside if it has no second axis, and is an error otherwise. */
isoslab_status tiff_axes_fit(isoslab_source *source, tiff_axes *axes, int64_t plane_count);
/* Decides which axis holds the slices, and chooses the channel. */
isoslab_status tiff_axes_settle(isoslab_source *source, tiff_axes *axes);

static inline int64_t tiff_axes_plane(const tiff_axes *axes, int64_t z, int64_t time) {
  return axes->first_plane + z * axes->strides[AXIS_Z] + time * axes->strides[AXIS_TIME];
}

#endif
