/* The box around a part's points, for all back ends. */
#ifndef ISOSLAB_MESH_BOUNDS_H
#define ISOSLAB_MESH_BOUNDS_H

#include "mesh/part.h"

/* A part's points are shared out among at most this many boxes, which the host then joins. */
#define ISOSLAB_BOX_COUNT 64

/* Sets the lowest and highest x, y and z of points first, first + step, ... below `end`. NaN is
 * passed over. With no point, each lowest is above its highest. */
#define ISOSLAB_DEFINE_FIND_BOX(real)                                                              \
  ISOSLAB_INLINE void isoslab_find_box_##real(ISOSLAB_PART_PARAMETERS, uint64_t first,             \
                                              uint64_t end, uint64_t step, real box[6]) {          \
    const real infinity = isoslab_float_from_bits(0x7f800000);                                     \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t side = 0; side < 6; side++)                                                      \
      box[side] = side % 2 ? -infinity : infinity;                                                 \
    for (uint64_t point = first; point < end; point += step) {                                     \
      if (!isoslab_keeps_point(part, memory, point))                                               \
        continue;                                                                                  \
      ISOSLAB_UNROLL                                                                               \
      for (uint32_t side = 0; side < 6; side++) {                                                  \
        real value = ISOSLAB_PART_ARRAY(real, POINTS)[3 * point + side / 2];                       \
        box[side] = ISOSLAB_FARTHER(side, value, box[side]);                                       \
      }                                                                                            \
    }                                                                                              \
  }
#define ISOSLAB_FARTHER(side, value, bound)                                                        \
  (((side) % 2 ? (value) > (bound) : (value) < (bound)) ? (value) : (bound))

/* Each group leaves one box in the part's work array. */
#define ISOSLAB_DEFINE_BOX_KERNEL(real)                                                            \
  ISOSLAB_KERNEL void find_boxes_##real(isoslab_part_layout layout,                                \
                                        ISOSLAB_GLOBAL uint8_t *memory, uint64_t item_count) {     \
    ISOSLAB_SHARED real boxes[6 * ISOSLAB_GROUP];                                                  \
    const isoslab_part_layout *part = &layout;                                                     \
    const uint32_t lane = isoslab_lane();                                                          \
    real box[6];                                                                                   \
    isoslab_find_box_##real(part, memory, isoslab_item(), part->point_count - part->after_count,   \
                            item_count, box);                                                      \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t side = 0; side < 6; side++)                                                      \
      boxes[6 * lane + side] = box[side];                                                          \
    isoslab_barrier();                                                                             \
    if (lane < 6) {                                                                                \
      real bound = boxes[lane];                                                                    \
      for (uint32_t other = 1; other < ISOSLAB_GROUP; other++)                                     \
        bound = ISOSLAB_FARTHER(lane, boxes[6 * other + lane], bound);                             \
      ISOSLAB_PART_ARRAY(real, WORK)[6 * isoslab_group() + lane] = bound;                          \
    }                                                                                              \
  }

ISOSLAB_DEFINE_FIND_BOX(float)
#if ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_FIND_BOX(double)
#endif
#if ISOSLAB_ON_GPU
ISOSLAB_DEFINE_BOX_KERNEL(float)
#endif
#if ISOSLAB_ON_GPU && ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_BOX_KERNEL(double)
#endif

#endif
