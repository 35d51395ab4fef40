/* A preparation's GPU kernels. Each group writes up to ISOSLAB_GROUP samples of one row. */
#ifndef ISOSLAB_PREPARE_KERNELS_H
#define ISOSLAB_PREPARE_KERNELS_H

#include "prepare/sample_math.h"

#if ISOSLAB_ON_GPU

/* A work item's sample: within what is written, and within the working box. */
typedef struct place {
  uint32_t column, row, x, y, z;
} place;

ISOSLAB_INLINE place place_of(const isoslab_sweep *sweep) {
  uint32_t groups_in_row = (sweep->width + ISOSLAB_GROUP - 1) / ISOSLAB_GROUP;
  uint32_t line = isoslab_group() / groups_in_row;
  place at;
  at.column = isoslab_group() % groups_in_row * ISOSLAB_GROUP + isoslab_lane();
  at.row = line % sweep->height;
  at.x = sweep->left + at.column;
  at.y = sweep->top + at.row;
  at.z = sweep->first + line / sweep->height;
  return at;
}

ISOSLAB_KERNEL void convert(isoslab_sweep sweep, isoslab_conversion how,
                            ISOSLAB_GLOBAL const uint8_t *source, uint64_t source_offset,
                            ISOSLAB_GLOBAL uint8_t *to) {
  place at = place_of(&sweep);
  if (at.column < sweep.width)
    isoslab_convert_sample(&sweep, &how, source + source_offset, to, at.x, at.y, at.z);
}

ISOSLAB_KERNEL void median(isoslab_sweep sweep, ISOSLAB_GLOBAL const int32_t *from,
                           ISOSLAB_GLOBAL uint32_t *to) {
  place at = place_of(&sweep);
  if (at.column >= sweep.width)
    return;
  uint32_t before = at.x - (at.x > 0), after = at.x + (at.x + 1 < sweep.nx), bits;
  int32_t rows[27];
  ISOSLAB_UNROLL
  for (int32_t row = 0; row < 9; row++) {
    ISOSLAB_GLOBAL const int32_t *keys = from + isoslab_row_around(&sweep, at.y, at.z, row);
    rows[3 * row] = keys[before];
    rows[3 * row + 1] = keys[at.x];
    rows[3 * row + 2] = keys[after];
  }
  isoslab_select_median(rows, 3, &bits);
  to[isoslab_row_written(&sweep, at.row, at.z) + at.column] = bits;
}

ISOSLAB_KERNEL void blur_across(isoslab_sweep sweep, ISOSLAB_GLOBAL const float *weights,
                                ISOSLAB_GLOBAL const float *from, ISOSLAB_GLOBAL float *to) {
  place at = place_of(&sweep);
  if (at.column < sweep.width)
    to[isoslab_row_written(&sweep, at.row, at.z) + at.column] =
        isoslab_blur_along_z(&sweep, weights, from, at.x, at.y, at.z);
}

ISOSLAB_KERNEL void blur_within(isoslab_sweep sweep, ISOSLAB_GLOBAL const float *weights,
                                ISOSLAB_GLOBAL const float *from, ISOSLAB_GLOBAL float *to) {
  ISOSLAB_SHARED float row[ISOSLAB_GROUP + 2 * ISOSLAB_MAX_BLUR_RADIUS];
  place at = place_of(&sweep);
  int32_t first_x = (int32_t)(at.x - isoslab_lane()) - (int32_t)sweep.radius;
  for (uint32_t i = isoslab_lane(); i < ISOSLAB_GROUP + 2 * sweep.radius; i += ISOSLAB_GROUP)
    row[i] = isoslab_blur_along_y(&sweep, weights, from, first_x + (int32_t)i, at.y, at.z);
  isoslab_barrier();
  if (at.column >= sweep.width)
    return;
  float sum;
  ISOSLAB_WEIGH(sum, weights, sweep.radius, row[(int32_t)(isoslab_lane() + sweep.radius) + offset]);
  to[isoslab_row_written(&sweep, at.row, at.z) + at.column] = isoslab_plain_nan(sum);
}

#endif

#endif
