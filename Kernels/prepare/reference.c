/* The steps of a preparation, one sample after another. */
#include "prepare/steps.h"

static uint32_t median_bits(const isoslab_step *step, uint32_t x, uint32_t y, uint32_t z) {
  const int32_t *keys = step->from;
  int32_t sorted[27];
  for (int32_t n = 0; n < 27; n++) {
    int32_t key = keys[isoslab_row_around(&step->sweep, y, z, n / 3) +
                       isoslab_mirror((int32_t)x + n % 3 - 1, step->sweep.nx)];
    int32_t slot = n;
    for (; slot > 0 && sorted[slot - 1] > key; slot--)
      sorted[slot] = sorted[slot - 1];
    sorted[slot] = key;
  }
  return isoslab_flip_key((uint32_t)sorted[13]);
}

static void make_sample(const isoslab_step *step, uint32_t column, uint32_t row, uint32_t z) {
  const isoslab_sweep *sweep = &step->sweep;
  uint32_t x = sweep->left + column, y = sweep->top + row;
  uint64_t index = isoslab_row_written(sweep, row, z) + column;
  float sum;
  switch (step->kind) {
  case ISOSLAB_STEP_CONVERT:
    isoslab_convert_sample(sweep, &step->conversion, step->from, step->to, x, y, z);
    break;
  case ISOSLAB_STEP_MEDIAN: ((uint32_t *)step->to)[index] = median_bits(step, x, y, z); break;
  case ISOSLAB_STEP_BLUR_ACROSS:
    ((float *)step->to)[index] = isoslab_blur_along_z(sweep, step->weights, step->from, x, y, z);
    break;
  case ISOSLAB_STEP_BLUR_WITHIN:
    ISOSLAB_WEIGH(
        sum, step->weights, sweep->radius,
        isoslab_blur_along_y(sweep, step->weights, step->from, (int32_t)x + offset, y, z));
    ((float *)step->to)[index] = isoslab_plain_nan(sum);
    break;
  }
}

void isoslab_step_by_reference(const isoslab_step *step) {
  const isoslab_sweep *sweep = &step->sweep;
  for (uint32_t z = sweep->first; z < sweep->first + sweep->count; z++)
    for (uint32_t row = 0; row < sweep->height; row++)
      for (uint32_t column = 0; column < sweep->width; column++)
        make_sample(step, column, row, z);
}
