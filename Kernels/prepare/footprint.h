/* Which samples of a slice lie within the cylinder. Integers make it the same on every device. */
#ifndef ISOSLAB_FOOTPRINT_H
#define ISOSLAB_FOOTPRINT_H

#include "runtime/dialect.h"

/* In steps from the first sample of a slice. With a radius of 0, all samples are within. */
typedef struct isoslab_footprint {
  int64_t centre_x, centre_y, radius;
  int64_t unit; /* steps to a sample */
} isoslab_footprint;

ISOSLAB_INLINE int isoslab_is_within(isoslab_footprint footprint, int64_t x, int64_t y) {
  int64_t dx = x * footprint.unit - footprint.centre_x;
  int64_t dy = y * footprint.unit - footprint.centre_y;
  return footprint.radius == 0 || dx * dx + dy * dy <= footprint.radius * footprint.radius;
}

/* Samples [begin, end) of a row are within; both are 0 if none is. */
typedef struct isoslab_chord {
  uint32_t begin, end;
} isoslab_chord;

ISOSLAB_INLINE isoslab_chord isoslab_chord_of(isoslab_footprint footprint, uint32_t nx,
                                              uint32_t y) {
  isoslab_chord chord = {0, nx};
  if (footprint.radius == 0)
    return chord;
  int64_t nearest = (footprint.centre_x + footprint.unit / 2) / footprint.unit;
  uint32_t middle = nearest < 0 ? 0 : nearest >= nx ? nx - 1 : (uint32_t)nearest;
  if (!isoslab_is_within(footprint, middle, y)) {
    chord.end = 0;
    return chord;
  }
  chord.begin = middle;
  chord.end = middle + 1;
  for (uint32_t step = 1u << isoslab_highest_bit(nx); step > 0; step /= 2) {
    if (step <= chord.begin && isoslab_is_within(footprint, chord.begin - step, y))
      chord.begin -= step;
    if (chord.end + step <= nx && isoslab_is_within(footprint, chord.end + step - 1, y))
      chord.end += step;
  }
  return chord;
}

#endif
