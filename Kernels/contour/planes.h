/* A slab's bit planes, and their words. */
#ifndef ISOSLAB_PLANES_H
#define ISOSLAB_PLANES_H

#include "prepare/footprint.h"
#include "volume/grid.h"

#define ISOSLAB_GPU_SPAN 30
#define ISOSLAB_CPU_SPAN 62
#define ISOSLAB_CPU_GROUP_SPANS 64

#if ISOSLAB_ON_GPU
typedef uint32_t isoslab_word;
#define ISOSLAB_SPAN ISOSLAB_GPU_SPAN
#define ISOSLAB_GROUP_SPANS ISOSLAB_GROUP
#else
typedef uint64_t isoslab_word;
#define ISOSLAB_SPAN ISOSLAB_CPU_SPAN
#define ISOSLAB_GROUP_SPANS ISOSLAB_CPU_GROUP_SPANS
#endif
#define ISOSLAB_WORD_BITS (ISOSLAB_SPAN + 2)

/* A bit plane ends with at least one spare word. */
#define ISOSLAB_PLANE_SIZE(sample_count) (((sample_count) / 64 + 2) * 8)

typedef struct isoslab_planes {
  /* On a GPU this is a bit plane. On a CPU, where shifts cost more, it has one word for each
   * span. */
  ISOSLAB_GLOBAL const isoslab_word *inside;
  ISOSLAB_GLOBAL const isoslab_word *live;  /* cells that emit, if is_masked */
  ISOSLAB_GLOBAL const isoslab_word *solid; /* if it is capped too; see borders.h */
  ISOSLAB_GLOBAL const uint32_t *prefixes;
  ISOSLAB_GLOBAL const uint64_t *totals;
} isoslab_planes;

ISOSLAB_INLINE isoslab_word isoslab_below(uint32_t bit) {
  return ((isoslab_word)1 << bit) - 1;
}

/* As isoslab_below(), for any count. */
ISOSLAB_INLINE isoslab_word isoslab_first_bits(uint32_t count) {
  return count < ISOSLAB_WORD_BITS ? isoslab_below(count) : ~(isoslab_word)0;
}

ISOSLAB_INLINE isoslab_word isoslab_window(ISOSLAB_GLOBAL const isoslab_word *plane, uint64_t at) {
  uint64_t word = at / ISOSLAB_WORD_BITS;
  uint32_t shift = (uint32_t)at % ISOSLAB_WORD_BITS;
#if ISOSLAB_ON_GPU
  return (isoslab_word)((plane[word] | (uint64_t)plane[word + 1] << 32) >> shift);
#else
  return plane[word] >> shift | plane[word + 1] << 1 << (63 - shift);
#endif
}

/* Word `index` of a plane of cells: those of `flagged` that have no NaN corner. */
ISOSLAB_INLINE isoslab_word isoslab_live_word(const isoslab_grid *grid,
                                              ISOSLAB_GLOBAL const isoslab_word *numbers,
                                              ISOSLAB_GLOBAL const isoslab_word *flagged,
                                              uint64_t index) {
  isoslab_word live = grid->has_flags ? flagged[index] : ~(isoslab_word)0;
  for (uint32_t corner = 0; corner < 8; corner++) {
    uint64_t at = index * ISOSLAB_WORD_BITS + isoslab_step_offset(grid, corner);
    live &= at < grid->sample_count ? isoslab_window(numbers, at) : 0;
  }
  return live;
}

/* Whether the cell at (x, y) lies within the cylinder, as its farthest corner then does. */
ISOSLAB_INLINE bool isoslab_is_cell_within(isoslab_footprint footprint, int64_t x, int64_t y) {
  return isoslab_is_within(footprint, x + ((2 * x + 1) * footprint.unit > 2 * footprint.centre_x),
                           y + ((2 * y + 1) * footprint.unit > 2 * footprint.centre_y));
}

/* Word `index` of the plane of cells within the cylinder. */
ISOSLAB_INLINE isoslab_word isoslab_footprint_word(const isoslab_grid *grid,
                                                   isoslab_footprint footprint, uint64_t index) {
  uint32_t at = (uint32_t)(index * ISOSLAB_WORD_BITS % grid->slice);
  uint32_t x = at % grid->nx, y = at / grid->nx;
  isoslab_word word = 0;
  for (uint32_t bit = 0, length; bit < ISOSLAB_WORD_BITS; bit += length, x = 0) {
    length = grid->nx - x < ISOSLAB_WORD_BITS - bit ? grid->nx - x : ISOSLAB_WORD_BITS - bit;
    int64_t last = x + length - 1, nearest = footprint.centre_x / footprint.unit;
    nearest = nearest < x ? x : nearest > last ? last : nearest;
    if (isoslab_is_cell_within(footprint, x, y) && isoslab_is_cell_within(footprint, last, y))
      word |= isoslab_first_bits(length) << bit;
    else if (isoslab_is_cell_within(footprint, nearest, y))
      for (uint32_t i = 0; i < length; i++)
        word |= (isoslab_word)isoslab_is_cell_within(footprint, x + i, y) << (bit + i);
    y = y + 1 < grid->ny ? y + 1 : 0;
  }
  return word;
}

#endif
