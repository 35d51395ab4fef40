/* Kernels that take samples and speeds from the caller's memory on a CUDA device, and leave the
 * field there. They do what samples.c, crossings.c and field.c do on the host. */
#ifndef ISOSLAB_DISTANCE_IN_PLACE_H
#define ISOSLAB_DISTANCE_IN_PLACE_H

#include "distance/level_set.h"
#include "distance/update.h"

/* What the kernels tell the host. It starts as all ones. */
typedef struct isoslab_survey {
  uint64_t bad_speed, bad_sample; /* the first such node */
  uint32_t lacks_side[2], lacks_seed, unused;
} isoslab_survey;

#if ISOSLAB_ON_GPU

/* Rows are padded to whole words of the sides, and a warp has one word. */
typedef struct padded_node {
  int64_t at[3];
  uint64_t node;
  uint32_t word;
  bool is_node;
} padded_node;

ISOSLAB_INLINE padded_node padded_node_of(const isoslab_level_set *set) {
  const uint32_t word = (uint32_t)(isoslab_item() / 32), ny = (uint32_t)set->dims[1];
  const uint32_t row_words = (uint32_t)(set->dims[0] + 31) / 32, row = word / row_words;
  const uint32_t x = word % row_words * 32 + isoslab_lane() % 32;
  padded_node own = {{x, row % ny, row / ny},
                     (uint64_t)row * set->dims[0] + x,
                     word,
                     x < set->dims[0] && row < set->dims[1] * set->dims[2]};
  return own;
}

ISOSLAB_INLINE void note_found(uint32_t *lacks) {
  if (*(volatile uint32_t *)lacks)
    *lacks = 0;
}

/* `speeds` gets them as floats, unless it is `given` itself. */
ISOSLAB_KERNEL void take_speeds(const void *given, uint32_t type, uint64_t count, double fastest,
                                float *speeds, isoslab_survey *survey) {
  const uint64_t node = isoslab_item();
  if (node >= count)
    return;
  const double speed = isoslab_value_at(given, type, node);
  if (speed != 0 && !(speed >= 1 / fastest && speed <= fastest))
    isoslab_atomic_wide_min(&survey->bad_speed, node);
  if (speeds != given)
    speeds[node] = (float)speed;
}

/* A work item sorts the samples of one word. Its loads are all under way at once. */
ISOSLAB_KERNEL void sort_samples(isoslab_level_set set, uint32_t word_count, uint32_t *sides,
                                 isoslab_survey *survey) {
  const uint32_t word = (uint32_t)isoslab_item(), row_words = (uint32_t)(set.dims[0] + 31) / 32;
  if (isoslab_item() >= word_count)
    return;
  const uint32_t x = word % row_words * 32, length = min((uint32_t)set.dims[0] - x, 32U);
  const uint64_t first = (uint64_t)(word / row_words) * set.dims[0] + x;
  uint32_t inside = 0, nans = 0;
#define ISOSLAB_SORT_CASE(code, T)                                                                 \
  case code:                                                                                       \
    _Pragma("unroll 8") for (uint32_t i = 0; i < length; i++) {                                    \
      const T sample = ISOSLAB_AT(T, set.samples, first + i);                                      \
      inside |= (uint32_t)(set.is_mask ? sample != 0 : (double)sample < set.isovalue) << i;        \
      nans |= (uint32_t)(sample != sample) << i;                                                   \
    }                                                                                              \
    break;
  switch (set.type) { ISOSLAB_ALL_TYPES(ISOSLAB_SORT_CASE) }
  sides[word] = inside;
  if (nans)
    isoslab_atomic_wide_min(&survey->bad_sample, first + isoslab_lowest_bit(nans));
  if (inside != ~0U >> (32 - length))
    note_found(&survey->lacks_side[0]);
  if (inside)
    note_found(&survey->lacks_side[1]);
}

ISOSLAB_INLINE bool is_beside_other_side(const isoslab_level_set *set, const padded_node *own) {
  const bool is_inside = isoslab_level_at(set, own->node) < 0;
  int64_t stride = 1;
  ISOSLAB_UNROLL
  for (int axis = 0; axis < 3; stride *= set->dims[axis++])
    if ((own->at[axis] > 0 && (isoslab_level_at(set, own->node - stride) < 0) != is_inside) ||
        (own->at[axis] + 1 < set->dims[axis] &&
         (isoslab_level_at(set, own->node + stride) < 0) != is_inside))
      return true;
  return false;
}

/* The nodes of `seed_side` are the seeds. If that is neither side, those beside the other one are.
 * `speeds` may be NULL. */
ISOSLAB_KERNEL void seed_nodes(isoslab_level_set set, uint32_t seed_side, const float *speeds,
                               uint32_t *field, isoslab_survey *survey) {
  const padded_node own = padded_node_of(&set);
  if (!own.is_node)
    return;
  const double speed = speeds ? speeds[own.node] : 1, level = isoslab_level_at(&set, own.node);
  const bool is_at_zero = seed_side < 2 ? (uint32_t)(level < 0) == seed_side : level == 0;
  uint32_t value = speed == 0 ? ISOSLAB_WALL : ISOSLAB_UNREACHED;
  if (speed != 0 && (is_at_zero || (seed_side >= 2 && is_beside_other_side(&set, &own)))) {
    const double distance = is_at_zero ? 0 : isoslab_crossing_distance(&set, own.node, own.at);
    value = isoslab_bits_of_float((float)(distance / speed)) | ISOSLAB_FIXED;
    note_found(&survey->lacks_seed);
  }
  field[own.node] = value;
}

/* `negative_side` may be neither. */
ISOSLAB_KERNEL void finish_nodes(isoslab_level_set set, const uint32_t *sides,
                                 uint32_t negative_side, double unit, float maximum,
                                 uint32_t unreached, uint32_t *field) {
  const padded_node own = padded_node_of(&set);
  if (!own.is_node)
    return;
  const float length = (float)(isoslab_float_from_bits(field[own.node] & ~ISOSLAB_FIXED) * unit);
  field[own.node] = isoslab_result_bits(length, maximum, unreached,
                                        (sides[own.word] >> own.at[0] % 32 & 1) == negative_side);
}

#endif
#endif
