/* Sorts the triangles of a mesh that is being smoothed into bins of space, for all back ends.
 *
 * A triangle's box covers it both where it starts and where it aims, so the bins serve all rounds.
 * Bins come in levels, each 4 times as wide as the one before. A box is entered on the first level
 * that is wider than itself, in each of the up to 8 bins that it touches. Bins share a hash table.
 */
#ifndef ISOSLAB_FINISH_BINS_H
#define ISOSLAB_FINISH_BINS_H

#include "finish/smoother.h"

/* A bin of the first level is 2^7 ticks wide. */
#define ISOSLAB_BIN_BITS 7u
/* So many entries are searched at once. As many more may be read past the last. */
#define ISOSLAB_ENTRY_CHUNK 32u

typedef struct isoslab_tick_box {
  uint32_t low[3], high[3];
  uint32_t level;
} isoslab_tick_box;

/* It never falls as the coordinate rises, so boxes that overlap do so in ticks too. */
ISOSLAB_INLINE uint32_t isoslab_tick_of(float coordinate) {
  const float bound = 1073741760.0f; /* below 2^30 */
  return (uint32_t)((int32_t)SMALLER(LARGER(coordinate, -bound), bound) + (1 << 30));
}

ISOSLAB_INLINE uint32_t isoslab_level_of(const isoslab_tick_box *box) {
  const uint32_t width =
      (box->high[0] - box->low[0]) | (box->high[1] - box->low[1]) | (box->high[2] - box->low[2]);
  uint32_t level = 0;
  while (width >> (ISOSLAB_BIN_BITS + 2 * level))
    level++;
  return level;
}

ISOSLAB_INLINE isoslab_tick_box isoslab_tick_box_of(const isoslab_smoother *own,
                                                    ISOSLAB_GLOBAL const uint32_t *ids,
                                                    uint32_t array_count) {
  isoslab_vector low = isoslab_way(own->set.places, own->points, 0, own->result, ids[0]),
                 high = low;
  ISOSLAB_UNROLL
  for (uint32_t i = 1; i < 3 * array_count; i++) {
    const isoslab_vector at =
        isoslab_way(own->set.places, own->points, 0, i < 3 ? own->result : own->start, ids[i % 3]);
    low = ISOSLAB_VECTOR(SMALLER(low.x, at.x), SMALLER(low.y, at.y), SMALLER(low.z, at.z));
    high = ISOSLAB_VECTOR(LARGER(high.x, at.x), LARGER(high.y, at.y), LARGER(high.z, at.z));
  }
  low = TIMES(low, own->set.ticks);
  high = TIMES(high, own->set.ticks);
  isoslab_tick_box box = {
      {isoslab_tick_of(low.x), isoslab_tick_of(low.y), isoslab_tick_of(low.z)},
      {isoslab_tick_of(high.x), isoslab_tick_of(high.y), isoslab_tick_of(high.z)},
      0};
  box.level = isoslab_level_of(&box);
  return box;
}

/* A box within one bin. An entry has a byte for each face, whose top bit is set. So one subtraction
 * compares all six. Above them it has a bit for each axis along which the box starts in this bin,
 * and then some bits of the bin's hash. */
typedef struct isoslab_binned_box {
  uint32_t bin;
  uint64_t entry;
  uint64_t faces, mask; /* the box meets an entry if (entry - faces) & mask is `wanted` */
  uint64_t wanted;
} isoslab_binned_box;

#define ISOSLAB_FACE_GUARDS ((uint64_t)0x8080 << 32 | 0x80808080u)

/* Gives the axes along which the box touches a second bin of a level. */
ISOSLAB_INLINE uint32_t isoslab_straddled_axes(const isoslab_tick_box *box, uint32_t level) {
  uint32_t axes = 0;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++)
    axes |= (uint32_t)((box->low[axis] ^ box->high[axis]) >> (ISOSLAB_BIN_BITS + 2 * level) != 0)
            << axis;
  return axes;
}

/* Loops over the subsets of those axes, each of which names a bin. */
#define ISOSLAB_FOR_EACH_BIN(second, axes)                                                         \
  for (uint32_t second = (axes), is_left = 1; is_left;                                             \
       is_left = (second) != 0, (second) = ((second)-1) & (axes))

/* Two boxes meet only in the bin where their overlap starts. */
ISOSLAB_INLINE isoslab_binned_box isoslab_box_in_bin(const isoslab_smoother *own,
                                                     const isoslab_tick_box *box, uint32_t level,
                                                     uint32_t second) {
  uint32_t cell[3];
  isoslab_binned_box binned = {0, ISOSLAB_FACE_GUARDS, 0, 0, 0};
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    const uint32_t from = box->low[axis] >> 2 * level, to = box->high[axis] >> 2 * level;
    cell[axis] = (from >> ISOSLAB_BIN_BITS) + (second >> axis & 1);
    const uint64_t low = second >> axis & 1 ? 0 : from & 127;
    const uint64_t high = to >> ISOSLAB_BIN_BITS > cell[axis] ? 127 : to & 127;
    binned.entry |= (high | (127 - low) << 8) << 16 * axis;
    binned.faces |= (low | (127 - high) << 8) << 16 * axis;
  }
  const uint32_t row =
      (cell[1] * 0x9e3779b1u ^ (cell[2] + 0x10000 * level) * 0x85ebca6bu) * 0xc2b2ae35u;
  const uint64_t tag = (uint64_t)((row >> 19 ^ cell[0] >> 3) & 0x1fff) << 51;
  binned.bin = ((row ^ row >> 15) + cell[0]) & (own->set.bin_count - 1);
  binned.entry |= (uint64_t)(second ^ 7) << 48 | tag;
  binned.wanted = ISOSLAB_FACE_GUARDS | (uint64_t)second << 48 | tag;
  binned.mask = ISOSLAB_FACE_GUARDS | (uint64_t)(second | 0xfff8) << 48;
  return binned;
}

/* A triangle's byte in `is_changed` holds its level above the lowest bit. */
ISOSLAB_INLINE void isoslab_note_level(const isoslab_smoother *own, uint32_t triangle,
                                       uint32_t level, bool only_counts) {
  own->is_changed[triangle] = (uint8_t)(2 * level);
  if (!only_counts && level > 0)
    isoslab_atomic_or(own->tallies + ISOSLAB_TALLY_LEVELS, 1u << level);
}

ISOSLAB_INLINE void isoslab_enter_box(const isoslab_smoother *own, uint32_t triangle,
                                      bool only_counts) {
  ISOSLAB_GLOBAL const uint32_t *ids = isoslab_corners_of(own, triangle);
  if (!ids)
    return;
  const isoslab_tick_box box = isoslab_tick_box_of(own, ids, 2);
  const uint32_t axes = isoslab_straddled_axes(&box, box.level);
  isoslab_note_level(own, triangle, box.level, only_counts);
  ISOSLAB_FOR_EACH_BIN(second, axes) {
    const isoslab_binned_box binned = isoslab_box_in_bin(own, &box, box.level, second);
    const uint32_t at =
        isoslab_atomic_increment((only_counts ? own->bin_sizes : own->bin_ends) + binned.bin);
    if (!only_counts) {
      own->boxes[at] = binned.entry;
      own->boxed[at] = triangle;
    }
  }
}

ISOSLAB_INLINE void isoslab_smoother_count_boxes(const isoslab_smoother *own, uint32_t triangle) {
  isoslab_enter_box(own, triangle, true);
}

ISOSLAB_INLINE void isoslab_smoother_place_bins(const isoslab_smoother *own, uint32_t batch) {
  isoslab_place_lists(own, batch, own->set.bin_count, own->bin_sizes, own->bin_ends);
}

ISOSLAB_INLINE void isoslab_smoother_list_boxes(const isoslab_smoother *own, uint32_t triangle) {
  isoslab_enter_box(own, triangle, false);
}

#endif
