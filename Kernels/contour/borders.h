/* Where a cap goes, on bit planes: which cells are solid, and which of their faces are open.
 *
 * A cell is solid if it lies within the whole volume, is not hidden and has no NaN corner. It is
 * live if this job also emits it. A live cell's face is open if the cell behind it is not solid.
 * Cells that only another piece holds count as solid, so no cap lies between two pieces. */
#ifndef ISOSLAB_BORDERS_H
#define ISOSLAB_BORDERS_H

#include "contour/planes.h"

/* A triangle's origin is the index of its cell. For a cap, the bits from this one up hold one more
 * than the cell's face, which is 2 axis + side. */
#define ISOSLAB_FACE_SHIFT 61

ISOSLAB_INLINE uint64_t isoslab_cap_origin(uint64_t cell, uint32_t face) {
  return cell | (uint64_t)(face + 1) << ISOSLAB_FACE_SHIFT;
}

/* Whether cell `at` along an axis, which may have wrapped below 0, is outside the whole volume. */
ISOSLAB_INLINE bool isoslab_is_beyond(uint32_t at, uint32_t offset, uint32_t whole_length) {
  return at + offset >= whole_length - 1;
}

/* In the next three functions, bit j stands for the cell at (x - 1 + j, y, z). This one gives
 * the cells that the slab holds. */
ISOSLAB_INLINE isoslab_word isoslab_held_cells(const isoslab_grid *grid, uint32_t x) {
  return isoslab_first_bits(grid->nx - x) & ~isoslab_below(x == 0);
}

ISOSLAB_INLINE isoslab_word isoslab_cell_bits(const isoslab_grid *grid,
                                              ISOSLAB_GLOBAL const isoslab_word *plane, uint32_t x,
                                              uint32_t y, uint32_t z) {
  if (!grid->is_masked)
    return ~(isoslab_word)0;
  return isoslab_window(plane, isoslab_sample_index(grid, x, y, z) - (x > 0)) << (x == 0);
}

/* The cells that are not solid. */
ISOSLAB_INLINE isoslab_word isoslab_gaps(const isoslab_grid *grid, const isoslab_planes *planes,
                                         uint32_t x, uint32_t y, uint32_t z) {
  if (isoslab_is_beyond(y, grid->oy, grid->wy) || isoslab_is_beyond(z, grid->oz, grid->wz))
    return ~(isoslab_word)0;
  isoslab_word gaps = ~isoslab_first_bits(grid->wx - grid->ox - x) | (x + grid->ox == 0);
  if (y < grid->ny - 1 && z < grid->nz - 1)
    gaps |= ~isoslab_cell_bits(grid, planes->solid, x, y, z) & isoslab_held_cells(grid, x);
  return gaps;
}

ISOSLAB_INLINE isoslab_word isoslab_live_cells(const isoslab_grid *grid,
                                               const isoslab_planes *planes, uint32_t x, uint32_t y,
                                               uint32_t z) {
  if (y >= grid->ny - 1 || z < grid->bottom || z >= grid->top)
    return 0;
  return isoslab_cell_bits(grid, planes->live, x, y, z) & isoslab_held_cells(grid, x);
}

/* True only if all cells are solid from one before a span to one after, along every axis. */
ISOSLAB_INLINE bool isoslab_is_deep(const isoslab_grid *grid, uint32_t x, uint32_t y, uint32_t z) {
  return !grid->is_masked && x > 0 && x + ISOSLAB_WORD_BITS <= grid->nx && y > 0 &&
         y + 2 < grid->ny && z > 0 && z + 2 < grid->nz;
}

/* Gives a bit for each sample from (x, y, z) on that is a corner of an open face. *rim gets a
 * bit for each that is next to a cell that is not solid. */
ISOSLAB_INLINE isoslab_word isoslab_open_corners(const isoslab_grid *grid,
                                                 const isoslab_planes *planes, uint32_t x,
                                                 uint32_t y, uint32_t z, isoslab_word *rim) {
  isoslab_word gaps[4], any = 0, corners = 0;
  ISOSLAB_UNROLL
  for (uint32_t row = 0; row < 4; row++)
    any |= gaps[row] = isoslab_gaps(grid, planes, x, y - (row & 1), z - (row >> 1));
  *rim = any | any >> 1;
  if (!any)
    return 0;
  ISOSLAB_UNROLL
  for (uint32_t row = 0; row < 4; row++) {
    isoslab_word live = isoslab_live_cells(grid, planes, x, y - (row & 1), z - (row >> 1));
    isoslab_word sideways = live & (gaps[row ^ 1] | gaps[row ^ 2]);
    corners |= sideways | sideways >> 1 | (live & gaps[row] >> 1) | (live >> 1 & gaps[row]);
  }
  return corners;
}

/* Stores in faces[2 axis + side] a bit for each of the span's cells that has that face open.
 * Returns the union of all six. */
ISOSLAB_INLINE isoslab_word isoslab_open_faces(const isoslab_grid *grid,
                                               const isoslab_planes *planes, uint32_t x, uint32_t y,
                                               uint32_t z, isoslab_word *faces) {
  isoslab_word live = isoslab_live_cells(grid, planes, x, y, z) >> 1 & isoslab_below(ISOSLAB_SPAN);
  isoslab_word in_row = isoslab_gaps(grid, planes, x, y, z);
  faces[0] = live & in_row;
  faces[1] = live & in_row >> 2;
  faces[2] = live & isoslab_gaps(grid, planes, x, y - 1, z) >> 1;
  faces[3] = live & isoslab_gaps(grid, planes, x, y + 1, z) >> 1;
  faces[4] = live & isoslab_gaps(grid, planes, x, y, z - 1) >> 1;
  faces[5] = live & isoslab_gaps(grid, planes, x, y, z + 1) >> 1;
  return faces[0] | faces[1] | faces[2] | faces[3] | faces[4] | faces[5];
}

/* Gives a bit for each of the eight cells around a sample that is not solid. Bits 0, 1 and 2 of
 * the bit's number are the cell's steps back along x, y and z. */
ISOSLAB_INLINE uint32_t isoslab_gaps_around(const isoslab_grid *grid, const isoslab_planes *planes,
                                            uint32_t x, uint32_t y, uint32_t z) {
  uint32_t around = 0;
  for (uint32_t row = 0; row < 4; row++) {
    uint32_t pair = (uint32_t)isoslab_gaps(grid, planes, x, y - (row & 1), z - (row >> 1));
    around |= ((pair >> 1 & 1) | (pair & 1) << 1) << 2 * row;
  }
  return around;
}

#endif
