/* Sums up each part of a batch: its voxels, its surface and what it touches. */
#ifndef ISOSLAB_PARTS_H
#define ISOSLAB_PARTS_H

#include "measure/area.h"
#include "measure/runs.h"

/* Most pores lie in a few parts, for which all threads would queue. So each thread keeps sums of
 * its own for the latest parts that it met. */
#define ISOSLAB_PURSES (ISOSLAB_ON_GPU ? 1 : 64)

typedef struct isoslab_purse {
  uint64_t area;
  uint32_t part, voxels, touches;
} isoslab_purse;

ISOSLAB_INLINE void isoslab_pay_in(const isoslab_pores *slab, isoslab_purse *purse) {
  ISOSLAB_GLOBAL isoslab_part *part = &slab->parts[purse->part];
#if ISOSLAB_ON_GPU
  /* OpenCL 1.2 has only 32-bit atomics. A batch has fewer than 2^32 voxels. */
  ISOSLAB_GLOBAL uint32_t *halves = (ISOSLAB_GLOBAL uint32_t *)part;
  uint32_t low = (uint32_t)purse->area, high = (uint32_t)(purse->area >> 32);
  if (purse->voxels)
    isoslab_atomic_add(&halves[0], purse->voxels);
  if (purse->touches)
    isoslab_atomic_or(&halves[1], purse->touches << (ISOSLAB_TOUCH_SHIFT - 32));
  if (low)
    high += isoslab_atomic_add(&halves[2], low) > ~low;
  if (high)
    isoslab_atomic_add(&halves[3], high);
#else
  if (purse->voxels)
    isoslab_atomic_add(&part->voxels, purse->voxels);
  if (purse->touches)
    isoslab_atomic_or(&part->voxels, (uint64_t)purse->touches << ISOSLAB_TOUCH_SHIFT);
  if (purse->area)
    isoslab_atomic_add(&part->area, purse->area);
#endif
  purse->area = purse->voxels = purse->touches = 0;
}

ISOSLAB_INLINE isoslab_purse *isoslab_purse_of(const isoslab_pores *slab, isoslab_purse *purses,
                                               uint32_t run) {
  uint32_t part = isoslab_part_of(slab->parents, run);
  isoslab_purse *purse = &purses[part % ISOSLAB_PURSES];
  if (purse->part != part)
    isoslab_pay_in(slab, purse);
  purse->part = part;
  return purse;
}

/* The voxels of a word whose six neighbours all count. A neighbour in another batch is left to
 * that batch, which also has this row. */
ISOSLAB_INLINE isoslab_bits isoslab_sheltered(const isoslab_pores *slab, uint32_t row, uint32_t w) {
  uint32_t words = isoslab_row_words(&slab->sieve), ny = slab->sieve.ny;
  ISOSLAB_GLOBAL const isoslab_bits *at = isoslab_row(&slab->sieve, slab->counted, row) + w;
  return isoslab_behind(*at, w ? at[-1] : 0) &
         (*at >> 1 | (w + 1 < words ? at[1] : 0) << (ISOSLAB_BITS - 1)) & *(at - words) &
         at[words] & *(row >= slab->rows.begin + ny ? at - (uint64_t)ny * words : at) &
         *(row + ny < slab->rows.end ? at + (uint64_t)ny * words : at);
}

ISOSLAB_INLINE void isoslab_sum_voxels(const isoslab_pores *slab, uint32_t row,
                                       isoslab_purse *purses) {
  const isoslab_sieve *sieve = &slab->sieve;
  uint32_t y = row % sieve->ny, z = slab->rows.first_slice + row / sieve->ny, last = sieve->nx - 1;
  uint32_t faces = (uint32_t)(y == 0) << 2 | (uint32_t)(y + 1 == sieve->ny) << 3 |
                   (uint32_t)(z == 0) << 4 | (uint32_t)(z + 1 == sieve->nz) << 5;
  isoslab_cursor cursor = isoslab_cursor_at(isoslab_first_run(slab, row));
  for (uint32_t w = 0; w < isoslab_row_words(sieve); w++) {
    isoslab_advance(&cursor, isoslab_row(sieve, slab->pores, row)[w]);
    isoslab_bits sheltered = faces || !cursor.word ? 0 : isoslab_sheltered(slab, row, w);
    for (isoslab_bits left = cursor.word, rest; left; left = rest) {
      rest = isoslab_after_stretch(left);
      isoslab_bits stretch = left ^ rest;
      isoslab_purse *purse =
          isoslab_purse_of(slab, purses, isoslab_run_at(&cursor, isoslab_lowest_bit(left)));
      purse->voxels += row >= slab->rows.own ? isoslab_popcount(stretch) : 0;
      if (stretch & ~sheltered)
        purse->touches |=
            ISOSLAB_TOUCHES_OUTSIDE | faces | (uint32_t)(w == 0 ? stretch & 1 : 0) |
            (uint32_t)(w == last / ISOSLAB_BITS ? stretch >> last % ISOSLAB_BITS & 1 : 0) << 1;
    }
  }
}

/* The cells whose highest corners lie in this row. A cell's area goes to the part of its first pore
 * corner. */
ISOSLAB_INLINE void isoslab_sum_areas(const isoslab_pores *slab, uint32_t row,
                                      isoslab_purse *purses) {
  const isoslab_sieve *sieve = &slab->sieve;
  uint32_t lowest = row - sieve->ny - 1;
  isoslab_cursor sides[4];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 4; i++)
    sides[i] = isoslab_cursor_at(isoslab_first_run(slab, lowest + (i & 1) + i / 2 * sieve->ny));
  isoslab_bits counted_before = 0;
  for (uint32_t w = 0; w < isoslab_row_words(sieve); w++) {
    isoslab_bits any = 0, all = ~any, counted = all;
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
      uint32_t side = lowest + (i & 1) + i / 2 * sieve->ny;
      isoslab_advance(&sides[i], isoslab_row(sieve, slab->pores, side)[w]);
      counted &= isoslab_row(sieve, slab->counted, side)[w];
      any |= sides[i].word | sides[i].behind;
      all &= sides[i].word & sides[i].behind;
    }
    isoslab_bits cells = any & ~all & counted & isoslab_behind(counted, counted_before);
    counted_before = counted;
    for (; cells; cells &= cells - 1) {
      uint32_t bit = isoslab_lowest_bit(cells), corners = 0, run = 0;
      ISOSLAB_UNROLL
      for (uint32_t i = 0; i < 4; i++) {
        uint32_t pair = (uint32_t)(sides[3 - i].behind >> bit & 1) |
                        (uint32_t)(sides[3 - i].word >> bit & 1) << 1;
        corners = corners << 2 | pair;
        run = pair ? isoslab_run_at(&sides[3 - i], bit) : run;
      }
      isoslab_purse_of(slab, purses, run)->area +=
          isoslab_cell_area(sieve, slab->samples, slab->table,
                            (uint64_t)lowest * sieve->nx + w * ISOSLAB_BITS + bit - 1,
                            sieve->is_below ? corners ^ 255 : corners);
    }
  }
}

ISOSLAB_INLINE void isoslab_sum_parts(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  isoslab_purse purses[ISOSLAB_PURSES] = {{0, 0, 0, 0}};
  for (uint32_t row = begin; row < end; row++) {
    isoslab_sum_voxels(slab, row, purses);
    if (slab->sieve.with_area && row >= slab->rows.begin + slab->sieve.ny && row % slab->sieve.ny)
      isoslab_sum_areas(slab, row, purses);
  }
  for (uint32_t i = 0; i < ISOSLAB_PURSES; i++)
    isoslab_pay_in(slab, &purses[i]);
}

/* X(name) for each step over rows. Its function is isoslab_<name>, and its kernel <name>. */
#define ISOSLAB_ROW_STEPS(X)                                                                       \
  X(tally_rows) X(start_runs) X(join_runs) X(count_roots) X(number_roots) X(sum_parts)

#endif
