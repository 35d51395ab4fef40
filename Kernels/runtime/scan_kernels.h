/* Prefix sums on a GPU. A program that calls isoslab_gpu_scan() includes this. */
#ifndef ISOSLAB_SCAN_KERNELS_H
#define ISOSLAB_SCAN_KERNELS_H

#include "runtime/dialect.h"

#define ISOSLAB_SCAN_ITEMS 8
#define ISOSLAB_SCAN_TILE (ISOSLAB_GROUP * ISOSLAB_SCAN_ITEMS)

#if ISOSLAB_ON_GPU

/* Sums `value` over this work item and those before it, in base 4 to save barriers. All of the
 * group must call. `shared` has 2 * ISOSLAB_GROUP elements. */
#define ISOSLAB_DEFINE_GROUP_SUM(type)                                                             \
  ISOSLAB_INLINE type isoslab_group_sum_##type(ISOSLAB_IN_SHARED type *shared, type value) {       \
    uint32_t lane = isoslab_lane(), at = lane;                                                     \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t step = 1; step < ISOSLAB_GROUP; step *= 4) {                                     \
      shared[at] = value;                                                                          \
      isoslab_barrier();                                                                           \
      ISOSLAB_UNROLL                                                                               \
      for (uint32_t back = step; back < 4 * step && back < ISOSLAB_GROUP; back += step)            \
        if (lane >= back)                                                                          \
          value += shared[at - back];                                                              \
      at ^= ISOSLAB_GROUP;                                                                         \
    }                                                                                              \
    return value;                                                                                  \
  }
ISOSLAB_DEFINE_GROUP_SUM(uint32_t)
ISOSLAB_DEFINE_GROUP_SUM(uint64_t)

/* Scans each tile of values[first, first + count) alone, and stores its sum after that range. */
ISOSLAB_KERNEL void scan_tiles(ISOSLAB_GLOBAL uint64_t *values, uint64_t first, uint64_t count) {
  ISOSLAB_SHARED uint64_t shared[2 * ISOSLAB_GROUP];
  uint64_t start = isoslab_item() * ISOSLAB_SCAN_ITEMS;
  uint64_t own[ISOSLAB_SCAN_ITEMS], sum = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < ISOSLAB_SCAN_ITEMS; i++) {
    own[i] = sum;
    if (start + i < count)
      sum += values[first + start + i];
  }
  uint64_t through = isoslab_group_sum_uint64_t(shared, sum);
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < ISOSLAB_SCAN_ITEMS; i++)
    if (start + i < count)
      values[first + start + i] = through - sum + own[i];
  if (isoslab_lane() == ISOSLAB_GROUP - 1)
    values[first + count + isoslab_group()] = through;
}

ISOSLAB_KERNEL void add_tile_offsets(ISOSLAB_GLOBAL uint64_t *values, uint64_t first,
                                     uint64_t count) {
  uint64_t index = isoslab_item();
  if (index < count)
    values[first + index] += values[first + count + index / ISOSLAB_SCAN_TILE];
}

#endif
#endif
