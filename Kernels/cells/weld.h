/* The stages that give each crossed edge one point, one element at a time. For all back ends.
 *
 * The uses are sorted by edge and then by their own number. A counting sort puts them in buckets by
 * inside point, which leaves only the few in each bucket to be sorted. Atomic counters decide the
 * order within a bucket before that, but not after. */
#ifndef ISOSLAB_CELLS_WELD_H
#define ISOSLAB_CELLS_WELD_H

#include "cells/pass.h"

/* Until the buckets are sorted, the scratch array has a key for each slot. */
ISOSLAB_INLINE ISOSLAB_GLOBAL uint64_t *isoslab_slot_keys(const isoslab_cell_arrays *arrays) {
  return (ISOSLAB_GLOBAL uint64_t *)arrays->scratch;
}

/* After that, it has the mesh point of each use, and then the first slot of each mesh point. */
ISOSLAB_INLINE ISOSLAB_GLOBAL uint32_t *isoslab_use_points(const isoslab_cell_arrays *arrays) {
  return (ISOSLAB_GLOBAL uint32_t *)arrays->scratch;
}

ISOSLAB_INLINE ISOSLAB_GLOBAL uint32_t *isoslab_point_slots(ISOSLAB_PASS_PARAMETERS) {
  return isoslab_use_points(arrays) + pass->use_count;
}

/* Counts the use in its bucket, and notes its place there. A scan of first_slots follows. */
ISOSLAB_INLINE void isoslab_count_use(ISOSLAB_PASS_PARAMETERS, uint64_t use) {
  (void)pass;
  arrays->numbers[use] = isoslab_atomic_increment(arrays->first_slots + arrays->edges[use].inside);
}

ISOSLAB_INLINE void isoslab_file_use(ISOSLAB_PASS_PARAMETERS, uint64_t use) {
  (void)pass;
  isoslab_edge edge = arrays->edges[use];
  isoslab_slot_keys(arrays)[arrays->first_slots[edge.inside] + arrays->numbers[use]] =
      (uint64_t)edge.outside << 32 | use;
}

/* Stores a key's use in its sorted slot. An edge that duplicate cells alone use makes no point. A
 * scan of `numbers` follows. */
ISOSLAB_INLINE void isoslab_place_key(ISOSLAB_PASS_PARAMETERS, uint32_t slot, uint64_t key,
                                      bool starts_edge) {
  arrays->sorted_uses[slot] = (uint32_t)key;
  arrays->numbers[slot] = starts_edge && (uint32_t)key < pass->own_use_count;
}

ISOSLAB_INLINE void isoslab_number_slot(ISOSLAB_PASS_PARAMETERS, uint64_t slot) {
  uint32_t use = arrays->sorted_uses[slot], point = arrays->numbers[slot + 1] - 1;
  if (use < pass->own_use_count)
    isoslab_use_points(arrays)[use] = point;
  if (arrays->numbers[slot] == point)
    isoslab_point_slots(pass, arrays)[point] = (uint32_t)slot;
}

/* The number of the crossed cell that has this triangle. */
ISOSLAB_INLINE uint32_t isoslab_find_crossed(ISOSLAB_PASS_PARAMETERS, uint64_t triangle) {
  uint32_t low = 0, high = pass->crossed_count;
  while (high - low > 1) {
    uint32_t middle = low + (high - low) / 2;
    if (arrays->first_triangles[middle] <= triangle)
      low = middle;
    else
      high = middle;
  }
  return low;
}

#endif
