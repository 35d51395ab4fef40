/* The steps of a tile. Each takes one element, and is a loop on the host and a kernel on a GPU. */
#ifndef ISOSLAB_SIMPLIFY_KERNELS_H
#define ISOSLAB_SIMPLIFY_KERNELS_H

#include "simplify/collapse.h"
#include "simplify/crossings.h"

/* X(step, member that counts its elements) */
#define ISOSLAB_FULL_STEPS(X)                                                                      \
  X(clear_point, point_count)                                                                      \
  X(list_input, input_count)                                                                       \
  X(list_triangle, triangle_count)                                                                 \
  X(order_rings, point_count)                                                                      \
  X(clear_bucket, bucket_count)                                                                    \
  X(settle_triangle, triangle_count)

/* X(step, member, array of bytes, least and greatest byte of the elements that it takes) */
#define ISOSLAB_SPARSE_STEPS(X)                                                                    \
  X(rank_point, point_count, CALLS, 1, 1)                                                          \
  X(choose_point, point_count, STATES, ISOSLAB_STATE_WAITING, ISOSLAB_STATE_WAITING)               \
  X(try_point, point_count, STATES, ISOSLAB_STATE_CHOSEN, ISOSLAB_STATE_CHOSEN)                    \
  X(merge_point, point_count, STATES, ISOSLAB_STATE_PROPOSING, ISOSLAB_STATE_PROPOSING)            \
  X(file_triangle, triangle_count, FATES, ISOSLAB_FATE_KNOWN, ISOSLAB_FATE_FRESH)                  \
  X(search_around, triangle_count, FATES, ISOSLAB_FATE_FRESH, ISOSLAB_FATE_FRESH)                  \
  X(restore_point, point_count, CALLS, 1, 1)                                                       \
  X(recall_ring, point_count, STATES, ISOSLAB_STATE_RESTORED, ISOSLAB_STATE_RESTORED)

/* A group looks at so many elements for each of its work items. */
#ifndef ISOSLAB_SPARSE_ITEMS
#define ISOSLAB_SPARSE_ITEMS 8
#endif

#if ISOSLAB_ON_GPU

#define ISOSLAB_FULL_KERNEL(step, count)                                                           \
  ISOSLAB_KERNEL void step(isoslab_tile tile, ISOSLAB_GLOBAL uint8_t *memory) {                    \
    if (isoslab_item() < tile.count)                                                               \
      isoslab_##step(&tile, memory, (uint32_t)isoslab_item());                                     \
  }
ISOSLAB_FULL_STEPS(ISOSLAB_FULL_KERNEL)

/* A group first lists the elements that it takes, so that its lanes are full. */
#define ISOSLAB_SPARSE_KERNEL(step, count, array, least, greatest)                                 \
  ISOSLAB_KERNEL void step(isoslab_tile tile, ISOSLAB_GLOBAL uint8_t *memory) {                    \
    ISOSLAB_SHARED uint16_t taken[ISOSLAB_GROUP * ISOSLAB_SPARSE_ITEMS];                           \
    ISOSLAB_SHARED uint32_t taken_count;                                                           \
    ISOSLAB_GLOBAL const uint8_t *bytes = memory + tile.starts[ISOSLAB_TILE_##array];              \
    uint32_t first = isoslab_group() * ISOSLAB_GROUP * ISOSLAB_SPARSE_ITEMS;                       \
    if (isoslab_lane() == 0)                                                                       \
      taken_count = 0;                                                                             \
    isoslab_barrier();                                                                             \
    for (uint32_t i = isoslab_lane(); i < ISOSLAB_GROUP * ISOSLAB_SPARSE_ITEMS;                    \
         i += ISOSLAB_GROUP)                                                                       \
      if (first + i < tile.count && bytes[first + i] >= (least) && bytes[first + i] <= (greatest)) \
        taken[isoslab_atomic_increment(&taken_count)] = (uint16_t)i;                               \
    isoslab_global_barrier();                                                                      \
    for (uint32_t i = isoslab_lane(); i < taken_count; i += ISOSLAB_GROUP)                         \
      isoslab_##step(&tile, memory, first + taken[i]);                                             \
  }
ISOSLAB_SPARSE_STEPS(ISOSLAB_SPARSE_KERNEL)

#endif
#endif
