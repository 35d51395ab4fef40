/* The stages that find the crossed cells, one element at a time. For the CPU and GPUs.
 *
 * Marking is the only pass over all cells, so it does no more than OR the sides of their corners.
 * Cases and triangles are worked out once the crossed cells have been packed into a list. */
#ifndef ISOSLAB_CELLS_SELECT_H
#define ISOSLAB_CELLS_SELECT_H

#include "cells/split.h"

#define ISOSLAB_OUTSIDE 1
#define ISOSLAB_INSIDE 2
#define ISOSLAB_BOTH_SIDES 3
#define ISOSLAB_NO_SIDE 4 /* NaN, hidden or not placed */
#define ISOSLAB_WORD_CELLS 32

/* Whether a coordinate is a number, and small enough that differences of positions are too. */
ISOSLAB_INLINE bool isoslab_is_placed(ISOSLAB_PASS_PARAMETERS, uint64_t coordinate) {
#if ISOSLAB_HAS_DOUBLE
  if (pass->has_double_positions)
    return isoslab_is_finite_double(2 * ISOSLAB_AT(double, arrays->positions, coordinate));
#endif
  (void)pass;
  return isoslab_is_finite_float(2 * ISOSLAB_AT(float, arrays->positions, coordinate));
}

ISOSLAB_INLINE bool isoslab_is_shown(ISOSLAB_PASS_PARAMETERS, uint64_t point) {
  return isoslab_is_placed(pass, arrays, 3 * point) &&
         isoslab_is_placed(pass, arrays, 3 * point + 1) &&
         isoslab_is_placed(pass, arrays, 3 * point + 2) &&
         !(arrays->point_flags && arrays->point_flags[point] & ISOSLAB_HIDES_POINT);
}

/* By its sample alone. `type` is pass->type; the CPU gives it as a constant. */
ISOSLAB_INLINE uint8_t isoslab_point_side(ISOSLAB_PASS_PARAMETERS, uint32_t type, uint64_t point) {
  int side = isoslab_side_of(type, arrays->samples, point * pass->sample_stride, pass->threshold);
  return (uint8_t)(side < 0 ? ISOSLAB_NO_SIDE : ISOSLAB_OUTSIDE + side);
}

/* The mask in which a cell with corners on both sides is marked; pass->mask_count or more if none.
 */
ISOSLAB_INLINE uint32_t isoslab_mask_of(const isoslab_cell_arrays *arrays, uint64_t index) {
  uint32_t flags = arrays->cell_flags ? arrays->cell_flags[index] : 0;
  return flags & ISOSLAB_HIDES_CELL ? 2 : flags & ISOSLAB_DUPLICATES_CELL;
}

ISOSLAB_INLINE void isoslab_store_mask(ISOSLAB_PASS_PARAMETERS, uint32_t mask, uint64_t word,
                                       uint32_t bits) {
  if (mask < pass->mask_count && word < pass->word_count) {
    arrays->masks[mask * pass->word_count + word] = bits;
    arrays->first_crossed[mask * pass->word_count + word] = isoslab_popcount(bits);
  }
}

/* `word` runs through all masks. */
ISOSLAB_INLINE void isoslab_list_word(ISOSLAB_PASS_PARAMETERS, uint64_t word) {
  uint64_t first = (word - (word < pass->word_count ? 0 : pass->word_count)) * ISOSLAB_WORD_CELLS;
  uint32_t number = arrays->first_crossed[word];
  for (uint32_t bits = arrays->masks[word]; bits; bits &= bits - 1)
    arrays->crossed[number++] = (first + isoslab_lowest_bit(bits)) << ISOSLAB_ENTRY_SHIFT;
}

/* `corner_count` is the cell's; as a constant, it keeps the ids in registers. */
ISOSLAB_INLINE void isoslab_read_corners(ISOSLAB_PASS_PARAMETERS, isoslab_cell *cell,
                                         uint32_t corner_count) {
  uint32_t ids[8];
  ISOSLAB_UNROLL
  for (uint32_t corner = 0; corner < corner_count; corner++) {
    ids[corner] = isoslab_corner_id(pass, arrays, *cell, corner);
    cell->inside |= (uint32_t)(arrays->sides[ids[corner]] == ISOSLAB_INSIDE) << corner;
    ISOSLAB_UNROLL
    for (uint32_t other = 0; other < corner; other++)
      cell->repeats_id |= ids[other] == ids[corner];
  }
}

/* Completes a listed cell's entry, and counts its triangles if it is linear. */
ISOSLAB_INLINE void isoslab_count_crossed(ISOSLAB_PASS_PARAMETERS, uint64_t number) {
  uint64_t index = isoslab_entry_index(arrays->crossed[number]);
  isoslab_cell cell = isoslab_cell_at(pass, arrays, index);
  switch (isoslab_corner_count(cell.type)) {
  case 0: break;
  case 4: isoslab_read_corners(pass, arrays, &cell, 4); break;
  case 5: isoslab_read_corners(pass, arrays, &cell, 5); break;
  case 6: isoslab_read_corners(pass, arrays, &cell, 6); break;
  default: isoslab_read_corners(pass, arrays, &cell, 8);
  }
  arrays->first_triangles[number] =
      isoslab_corner_count(cell.type) ? isoslab_count_cell_triangles(pass, arrays, cell) : 0;
  arrays->crossed[number] = isoslab_crossed_entry(index, cell);
}

#endif
