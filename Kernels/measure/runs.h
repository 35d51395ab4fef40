/* Joins a batch's runs into parts. A part's root is its first run. */
#ifndef ISOSLAB_RUNS_H
#define ISOSLAB_RUNS_H

#include "measure/planes.h"
#include "runtime/union_find.h"

/* Once parts are numbered, a root holds this bit and its part. */
#define ISOSLAB_ROOT 0x80000000u

ISOSLAB_INLINE uint32_t isoslab_part_of(ISOSLAB_GLOBAL const uint32_t *parents, uint32_t run) {
  uint32_t parent = parents[run];
  return (parent & ISOSLAB_ROOT ? parent : parents[parent]) & ~ISOSLAB_ROOT;
}

/* Within the batch. */
ISOSLAB_INLINE uint32_t isoslab_first_run(const isoslab_pores *slab, uint32_t row) {
  return (uint32_t)(slab->row_runs[row] - slab->row_runs[slab->rows.begin]);
}

/* Two runs first meet where the later of them starts. `straight` is the bit of the step from a
 * voxel to that of the other row with the same x. */
ISOSLAB_INLINE void isoslab_join_pair(const isoslab_pores *slab, uint32_t row, uint32_t other,
                                      uint32_t straight) {
  isoslab_cursor a = isoslab_cursor_at(isoslab_first_run(slab, row));
  isoslab_cursor b = isoslab_cursor_at(isoslab_first_run(slab, other));
  ISOSLAB_GLOBAL const isoslab_bits *own = isoslab_row(&slab->pore_rule, slab->pores, row);
  ISOSLAB_GLOBAL const isoslab_bits *theirs = isoslab_row(&slab->pore_rule, slab->pores, other);
  uint32_t joined = slab->pore_rule.joins_corners ? ~slab->pore_rule.unjoined : straight;
  if (!(joined & straight))
    return;
  isoslab_bits back = joined & straight >> 1 ? ~(isoslab_bits)0 : 0;
  isoslab_bits ahead = joined & straight << 1 ? ~(isoslab_bits)0 : 0;
  for (uint32_t w = 0; w < isoslab_row_words(&slab->pore_rule); w++) {
    isoslab_advance(&a, own[w]);
    isoslab_advance(&b, theirs[w]);
    isoslab_bits meetings =
        (a.starts & (b.word | (b.behind & back))) | (b.starts & (a.word | (a.behind & ahead)));
    for (; meetings; meetings &= meetings - 1) {
      uint32_t bit = isoslab_lowest_bit(meetings);
      isoslab_unite(slab->parents, isoslab_run_at(&a, bit), isoslab_run_at(&b, bit));
    }
  }
}

/* ---- The steps, in order ---- */

ISOSLAB_INLINE void isoslab_start_runs(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  uint32_t stop = isoslab_first_run(slab, end);
  for (uint32_t run = isoslab_first_run(slab, begin); run < stop; run++)
    slab->parents[run] = run;
}

ISOSLAB_INLINE void isoslab_join_runs(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  uint32_t ny = slab->pore_rule.ny;
  for (uint32_t row = begin; row < end; row++) {
    if (slab->row_runs[row] == slab->row_runs[row + 1])
      continue;
    uint32_t y = row % ny;
    /* The row before in y, the one before in z, and that one's two neighbours. */
    for (uint32_t i = 0; i < (slab->pore_rule.joins_corners ? 4u : 2u); i++) {
      uint32_t step_y = i == 3 ? 1u : i == 1 ? 0u : ~0u;
      if (y + step_y < ny && (i == 0 || row >= slab->rows.begin + ny))
        isoslab_join_pair(slab, row, row + step_y - (i == 0 ? 0 : ny),
                          isoslab_step_bit(0, (int32_t)step_y, i == 0 ? 0 : -1));
    }
  }
}

/* Points each run at its root, and leaves row_parts to be scanned. */
ISOSLAB_INLINE void isoslab_count_roots(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  for (uint32_t row = begin, run = isoslab_first_run(slab, begin); row < end; row++) {
    uint32_t count = 0;
    for (uint32_t stop = isoslab_first_run(slab, row + 1); run < stop; run++) {
      uint32_t root = isoslab_find_root(slab->parents, run);
      isoslab_lower(&slab->parents[run], root);
      count += root == run;
    }
    slab->row_parts[row - slab->rows.begin] = count;
  }
}

ISOSLAB_INLINE void isoslab_number_roots(const isoslab_pores *slab, uint32_t begin, uint32_t end) {
  uint32_t part = (uint32_t)slab->row_parts[begin - slab->rows.begin];
  uint32_t stop = isoslab_first_run(slab, end);
  for (uint32_t run = isoslab_first_run(slab, begin); run < stop; run++) {
    if (slab->parents[run] != run)
      continue;
    slab->parts[part].voxels = slab->parts[part].areas.mesh = slab->parts[part].areas.estimate = 0;
    slab->parents[run] = ISOSLAB_ROOT | part++;
  }
}

/* Gives `value` to the runs whose bit in `kept` is clear. The row's first run has first_bit. */
#define ISOSLAB_ERASE_AS(T) ((ISOSLAB_GLOBAL T *)samples)[at] = (T)value
ISOSLAB_INLINE void isoslab_erase_row(const isoslab_pore_rule *pore_rule,
                                      ISOSLAB_GLOBAL isoslab_bits *pores, uint32_t row,
                                      ISOSLAB_GLOBAL const uint8_t *kept, uint64_t first_bit,
                                      uint64_t value, ISOSLAB_GLOBAL void *samples) {
  isoslab_cursor cursor = isoslab_cursor_at(0);
  for (uint32_t w = 0; w < isoslab_row_words(pore_rule); w++) {
    isoslab_advance(&cursor, isoslab_row(pore_rule, pores, row)[w]);
    for (isoslab_bits left = cursor.word, rest; left; left = rest) {
      rest = isoslab_after_stretch(left);
      uint64_t bit = first_bit + isoslab_run_at(&cursor, isoslab_lowest_bit(left));
      if (kept[bit / 8] >> bit % 8 & 1)
        continue;
      uint64_t at = (uint64_t)row * pore_rule->nx + w * ISOSLAB_BITS + isoslab_lowest_bit(left);
      for (uint32_t count = isoslab_popcount(left ^ rest); count > 0; count--, at++) {
        if (pore_rule->type < 2)
          ISOSLAB_ERASE_AS(uint8_t);
        else if (pore_rule->type < 4)
          ISOSLAB_ERASE_AS(uint16_t);
        else if (pore_rule->type < 6 || pore_rule->type == ISOSLAB_TYPE_FLOAT)
          ISOSLAB_ERASE_AS(uint32_t);
        else
          ISOSLAB_ERASE_AS(uint64_t);
      }
    }
  }
}

#endif
