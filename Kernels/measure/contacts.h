/* The area in which each two phases of a labelled image touch. Shared by all back ends, which run
 * it over ranges of rows. */
#ifndef ISOSLAB_CONTACTS_H
#define ISOSLAB_CONTACTS_H

#include "measure/parts.h"

/* The area is in the pore rule's units. GPUs add to the halves of each word. */
typedef struct isoslab_contact_sums {
  uint64_t area;
  uint64_t flat_cells[3]; /* as in isoslab_cell_counts */
} isoslab_contact_sums;

typedef struct isoslab_contact_slab {
  isoslab_pore_rule pore_rule;
  uint32_t label_count;
  ISOSLAB_GLOBAL const void *samples;
  ISOSLAB_GLOBAL isoslab_bits *counted;
  ISOSLAB_GLOBAL const isoslab_cell_tables *tables;
  ISOSLAB_GLOBAL const int64_t *labels;      /* rising; every counted voxel has one of them */
  ISOSLAB_GLOBAL isoslab_contact_sums *sums; /* for each pair */
} isoslab_contact_slab;

typedef struct isoslab_cached_contact {
  isoslab_contact_sums sums;
  uint32_t pair;
} isoslab_cached_contact;

/* Of the labels with these indices, of which `low` is the lower. */
ISOSLAB_INLINE uint32_t isoslab_pair_index(uint32_t low, uint32_t high) {
  return high * (high - 1) / 2 + low;
}

ISOSLAB_INLINE int64_t isoslab_label_at(const isoslab_contact_slab *slab, uint64_t at) {
#define ISOSLAB_LABEL_CASE(code, T)                                                                \
  case code: return (int64_t)ISOSLAB_AT(T, slab->samples, at);
  switch (slab->pore_rule.type) { ISOSLAB_ALL_TYPES(ISOSLAB_LABEL_CASE) }
  return 0;
}

ISOSLAB_INLINE uint32_t isoslab_label_index(const isoslab_contact_slab *slab, int64_t label) {
  uint32_t index = 0;
  for (uint32_t step = 1U << isoslab_highest_bit(slab->label_count); step > 0; step /= 2)
    if (index + step < slab->label_count && slab->labels[index + step] <= label)
      index += step;
  return index;
}

ISOSLAB_INLINE void isoslab_flush_contact(const isoslab_contact_slab *slab,
                                          isoslab_cached_contact *cached) {
  ISOSLAB_GLOBAL isoslab_contact_sums *sums = &slab->sums[cached->pair];
  isoslab_pay_area(&sums->area, cached->sums.area);
  cached->sums.area = 0;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++) {
    isoslab_pay_area(&sums->flat_cells[axis], cached->sums.flat_cells[axis]);
    cached->sums.flat_cells[axis] = 0;
  }
}

/* The estimate for a set of corners adds up the lines that leave it. So those between two sets are
 * half of what the two lose by being joined. */
ISOSLAB_INLINE void isoslab_add_contact(const isoslab_contact_slab *slab, uint32_t pair,
                                        uint32_t corners, uint32_t others,
                                        isoslab_cached_contact *cache) {
  ISOSLAB_GLOBAL const uint32_t *estimates = slab->tables->estimates;
  const uint32_t apart = estimates[corners] + estimates[others];
  const uint32_t joined = estimates[corners | others];
  isoslab_cached_contact *cached = &cache[pair % ISOSLAB_CACHED_SUMS];
  if (cached->pair != pair)
    isoslab_flush_contact(slab, cached);
  cached->pair = pair;
  cached->sums.area += apart > joined ? (apart - joined) / 2 : 0;
  ISOSLAB_UNROLL
  for (uint32_t axis = 0; axis < 3; axis++)
    cached->sums.flat_cells[axis] +=
        (corners | others) == 255 && others == isoslab_flat_corners(axis);
}

/* Adds the cell whose lowest corner is sample `at`. */
ISOSLAB_INLINE void isoslab_add_cell_contacts(const isoslab_contact_slab *slab, uint64_t at,
                                              isoslab_cached_contact *cache) {
  int64_t labels[8];
  uint32_t corners[8], indices[8], count = 0;
  ISOSLAB_UNROLL
  for (uint32_t corner = 0; corner < 8; corner++)
    labels[corner] = isoslab_label_at(slab, at + slab->tables->offsets[corner]);
  for (uint32_t left = 255; left; left ^= corners[count++]) {
    const int64_t label = labels[isoslab_lowest_bit(left)];
    uint32_t own = 0;
    ISOSLAB_UNROLL
    for (uint32_t corner = 0; corner < 8; corner++)
      own |= (uint32_t)(labels[corner] == label) << corner;
    const uint32_t index = indices[count] = isoslab_label_index(slab, label);
    corners[count] = own;
    for (uint32_t i = 0; i < count; i++)
      isoslab_add_contact(slab,
                          indices[i] < index ? isoslab_pair_index(indices[i], index)
                                             : isoslab_pair_index(index, indices[i]),
                          corners[i], own, cache);
  }
}

/* Marks those of `length` voxels from sample `at` on that differ from the one `offset` further. */
ISOSLAB_INLINE isoslab_bits isoslab_differing(const isoslab_contact_slab *slab, uint64_t at,
                                              uint32_t offset, uint32_t length) {
  isoslab_bits bits = 0;
#define ISOSLAB_DIFFER_CASE(code, T)                                                               \
  case code:                                                                                       \
    for (uint32_t i = 0; i < length; i++)                                                          \
      bits |= (isoslab_bits)(ISOSLAB_AT(T, slab->samples, at + i) !=                               \
                             ISOSLAB_AT(T, slab->samples, at + offset + i))                        \
              << i;                                                                                \
    break;
  switch (slab->pore_rule.type) { ISOSLAB_ALL_TYPES(ISOSLAB_DIFFER_CASE) }
  return bits;
}

/* The cells whose lowest corners lie in this word, and whose corners all count. */
ISOSLAB_INLINE isoslab_bits isoslab_counted_cells(const isoslab_contact_slab *slab, uint32_t row,
                                                  uint32_t w) {
  const isoslab_pore_rule *pore_rule = &slab->pore_rule;
  const uint32_t dy = pore_rule->strides[1] ? 1 : 0, dz = pore_rule->strides[2] ? pore_rule->ny : 0;
  isoslab_bits cells = row % pore_rule->ny + dy < pore_rule->ny ? ~(isoslab_bits)0 : 0;
  for (uint32_t i = 0; i < 4 && cells; i++) {
    ISOSLAB_GLOBAL const isoslab_bits *at =
        isoslab_row(pore_rule, slab->counted, row + (i & 1) * dy + i / 2 * dz) + w;
    const isoslab_bits next = w + 1 < isoslab_row_words(pore_rule) ? at[1] : 0;
    cells &= *at & (pore_rule->strides[0] ? *at >> 1 | next << (ISOSLAB_BITS - 1) : *at);
  }
  return cells;
}

/* With skips_plain, cells whose corners are all alike are found first, many at once. */
ISOSLAB_INLINE void isoslab_sum_contacts(const isoslab_contact_slab *slab, uint32_t begin,
                                         uint32_t end, bool skips_plain) {
  isoslab_cached_contact cache[ISOSLAB_CACHED_SUMS] = {{{0, {0, 0, 0}}, 0}};
  for (uint32_t row = begin; row < end; row++)
    for (uint32_t w = 0; w < isoslab_row_words(&slab->pore_rule); w++) {
      const uint64_t at = (uint64_t)row * slab->pore_rule.nx + w * ISOSLAB_BITS;
      isoslab_bits cells = isoslab_counted_cells(slab, row, w), mixed = skips_plain ? 0 : cells;
      for (uint32_t corner = 1; corner < 8 && cells & ~mixed; corner++)
        mixed |= isoslab_differing(slab, at, slab->tables->offsets[corner],
                                   isoslab_highest_bit(cells) + 1);
      for (cells &= mixed; cells; cells &= cells - 1)
        isoslab_add_cell_contacts(slab, at + isoslab_lowest_bit(cells), cache);
    }
  for (uint32_t i = 0; i < ISOSLAB_CACHED_SUMS; i++)
    isoslab_flush_contact(slab, &cache[i]);
}

#endif
