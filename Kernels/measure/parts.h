/* Sums up each part of a batch: its voxels, its surface and what it touches. */
#ifndef ISOSLAB_PARTS_H
#define ISOSLAB_PARTS_H

#include "measure/area.h"
#include "measure/runs.h"

/* Most pores lie in a few parts, for which all threads would queue. So each thread keeps sums of
 * its own for the latest parts that it met. */
#define ISOSLAB_CACHED_SUMS (ISOSLAB_ON_GPU ? 1 : 64)

typedef struct isoslab_cached_sum {
  isoslab_areas areas;
  uint32_t part, voxels, touches;
} isoslab_cached_sum;

ISOSLAB_INLINE void isoslab_pay_area(ISOSLAB_GLOBAL uint64_t *sum, uint64_t area) {
#if ISOSLAB_ON_GPU
  ISOSLAB_GLOBAL uint32_t *halves = (ISOSLAB_GLOBAL uint32_t *)sum;
  uint32_t low = (uint32_t)area, high = (uint32_t)(area >> 32);
  if (low)
    high += isoslab_atomic_add(&halves[0], low) > ~low;
  if (high)
    isoslab_atomic_add(&halves[1], high);
#else
  if (area)
    isoslab_atomic_add(sum, area);
#endif
}

ISOSLAB_INLINE void isoslab_flush_sum(const isoslab_pores *slab, isoslab_cached_sum *cached_sum) {
  ISOSLAB_GLOBAL isoslab_part *part = &slab->parts[cached_sum->part];
#if ISOSLAB_ON_GPU
  /* OpenCL 1.2 has only 32-bit atomics. A batch has fewer than 2^32 voxels. */
  ISOSLAB_GLOBAL uint32_t *halves = (ISOSLAB_GLOBAL uint32_t *)part;
  if (cached_sum->voxels)
    isoslab_atomic_add(&halves[0], cached_sum->voxels);
  if (cached_sum->touches)
    isoslab_atomic_or(&halves[1], cached_sum->touches << (ISOSLAB_TOUCH_SHIFT - 32));
#else
  if (cached_sum->voxels)
    isoslab_atomic_add(&part->voxels, cached_sum->voxels);
  if (cached_sum->touches)
    isoslab_atomic_or(&part->voxels, (uint64_t)cached_sum->touches << ISOSLAB_TOUCH_SHIFT);
#endif
  isoslab_pay_area(&part->areas.mesh, cached_sum->areas.mesh);
  isoslab_pay_area(&part->areas.estimate, cached_sum->areas.estimate);
  cached_sum->areas.mesh = cached_sum->areas.estimate = cached_sum->voxels = cached_sum->touches =
      0;
}

ISOSLAB_INLINE isoslab_cached_sum *isoslab_cached_sum_of(const isoslab_pores *slab,
                                                         isoslab_cached_sum *cached, uint32_t run) {
  uint32_t part = isoslab_part_of(slab->parents, run);
  isoslab_cached_sum *cached_sum = &cached[part % ISOSLAB_CACHED_SUMS];
  if (cached_sum->part != part)
    isoslab_flush_sum(slab, cached_sum);
  cached_sum->part = part;
  return cached_sum;
}

/* The voxels of a word whose six neighbours all count. A neighbour in another batch is left to
 * that batch, which also has this row. */
ISOSLAB_INLINE isoslab_bits isoslab_interior_voxels(const isoslab_pores *slab, uint32_t row,
                                                    uint32_t w) {
  uint32_t words = isoslab_row_words(&slab->pore_rule), ny = slab->pore_rule.ny;
  ISOSLAB_GLOBAL const isoslab_bits *at = isoslab_row(&slab->pore_rule, slab->counted, row) + w;
  isoslab_bits along_x = isoslab_behind(*at, w ? at[-1] : 0) &
                         (*at >> 1 | (w + 1 < words ? at[1] : 0) << (ISOSLAB_BITS - 1));
  uint32_t beside = slab->pore_rule.strides[1] ? words : 0;
  return (slab->pore_rule.strides[0] ? along_x : *at) & *(at - beside) & at[beside] &
         *(row >= slab->rows.begin + ny ? at - (uint64_t)ny * words : at) &
         *(row + ny < slab->rows.end ? at + (uint64_t)ny * words : at);
}

ISOSLAB_INLINE void isoslab_sum_voxels(const isoslab_pores *slab, uint32_t row,
                                       isoslab_cached_sum *cached) {
  const isoslab_pore_rule *pore_rule = &slab->pore_rule;
  uint32_t y = row % pore_rule->ny, z = slab->rows.first_slice + row / pore_rule->ny,
           last = pore_rule->nx - 1;
  uint32_t faces = (uint32_t)(y == 0) << 2 | (uint32_t)(y + 1 == pore_rule->ny) << 3 |
                   (uint32_t)(z == 0) << 4 | (uint32_t)(z + 1 == pore_rule->nz) << 5;
  uint32_t existing = isoslab_face_bits(pore_rule);
  faces &= existing;
  isoslab_cursor cursor = isoslab_cursor_at(isoslab_first_run(slab, row));
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++) {
    isoslab_advance(&cursor, isoslab_row(pore_rule, slab->pores, row)[w]);
    isoslab_bits interior = faces || !cursor.word ? 0 : isoslab_interior_voxels(slab, row, w);
    for (isoslab_bits left = cursor.word, rest; left; left = rest) {
      rest = isoslab_after_stretch(left);
      isoslab_bits stretch = left ^ rest;
      isoslab_cached_sum *cached_sum =
          isoslab_cached_sum_of(slab, cached, isoslab_run_at(&cursor, isoslab_lowest_bit(left)));
      cached_sum->voxels += row >= slab->rows.own ? isoslab_popcount(stretch) : 0;
      if (stretch & ~interior)
        cached_sum->touches |=
            ISOSLAB_TOUCHES_OUTSIDE | faces |
            (existing &
             ((uint32_t)(w == 0 ? stretch & 1 : 0) |
              (uint32_t)(w == last / ISOSLAB_BITS ? stretch >> last % ISOSLAB_BITS & 1 : 0) << 1));
    }
  }
}

ISOSLAB_INLINE void isoslab_flush_cell_counts(ISOSLAB_GLOBAL isoslab_cell_counts *sum,
                                              isoslab_cell_counts *counts) {
  if (counts->all == 0)
    return;
  isoslab_atomic_add(&sum->all, counts->all);
  isoslab_atomic_add(&sum->two_valued, counts->two_valued);
  counts->all = counts->two_valued = 0;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    isoslab_atomic_add(&sum->flat[axis], counts->flat[axis]);
    counts->flat[axis] = 0;
  }
}

/* The cells whose highest corners lie in this row. A cell's area goes to the part of its first pore
 * corner. */
ISOSLAB_INLINE void isoslab_sum_areas(const isoslab_pores *slab, uint32_t row,
                                      isoslab_cached_sum *cached, isoslab_cell_counts *counts) {
  const isoslab_pore_rule *pore_rule = &slab->pore_rule;
  uint32_t dx = pore_rule->strides[0], dy = pore_rule->strides[1] ? 1 : 0,
           dz = pore_rule->strides[2] ? pore_rule->ny : 0;
  if (row < slab->rows.begin + dz || row % pore_rule->ny < dy)
    return;
  uint32_t lowest = row - dz - dy;
  isoslab_cursor sides[4];
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 4; i++)
    sides[i] = isoslab_cursor_at(isoslab_first_run(slab, lowest + (i & 1) * dy + i / 2 * dz));
  isoslab_bits counted_before = 0;
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++) {
    isoslab_bits any = 0, all = ~any, counted = all;
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < 4; i++) {
      uint32_t side = lowest + (i & 1) * dy + i / 2 * dz;
      isoslab_advance(&sides[i], isoslab_row(pore_rule, slab->pores, side)[w]);
      sides[i].behind = dx ? sides[i].behind : sides[i].word;
      counted &= isoslab_row(pore_rule, slab->counted, side)[w];
      any |= sides[i].word | sides[i].behind;
      all &= sides[i].word & sides[i].behind;
    }
    isoslab_bits cells =
        any & ~all & counted & (dx ? isoslab_behind(counted, counted_before) : counted);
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
      isoslab_add_cell(pore_rule, slab->samples, slab->tables,
                       (uint64_t)lowest * pore_rule->nx + w * ISOSLAB_BITS + bit - dx,
                       pore_rule->is_below ? corners ^ 255 : corners,
                       &isoslab_cached_sum_of(slab, cached, run)->areas, counts);
    }
  }
}

ISOSLAB_INLINE void isoslab_sum_parts(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  isoslab_cached_sum cached[ISOSLAB_CACHED_SUMS] = {{{0, 0}, 0, 0, 0}};
  isoslab_cell_counts counts = {0, 0, {0, 0, 0}};
  for (uint32_t row = begin; row < end; row++) {
    isoslab_sum_voxels(slab, row, cached);
    if (slab->pore_rule.with_area)
      isoslab_sum_areas(slab, row, cached, &counts);
    if (row + 1 == end || (row + 1) % slab->pore_rule.ny == 0)
      isoslab_flush_cell_counts(&slab->slice_counts[row / slab->pore_rule.ny].cells, &counts);
  }
  for (uint32_t i = 0; i < ISOSLAB_CACHED_SUMS; i++)
    isoslab_flush_sum(slab, &cached[i]);
}

/* X(name) for each step over rows. Its function is isoslab_<name>, and its kernel <name>. */
#define ISOSLAB_ROW_STEPS(X)                                                                       \
  X(count_rows) X(start_runs) X(join_runs) X(count_roots) X(number_roots) X(sum_parts)

#endif
