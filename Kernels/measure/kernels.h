/* The GPU kernels of histograms and of pore space, for CUDA and OpenCL. */
#ifndef ISOSLAB_MEASURE_KERNELS_H
#define ISOSLAB_MEASURE_KERNELS_H

#include "measure/bins.h"
#include "measure/contacts.h"
#include "runtime/scan_kernels.h"

#if ISOSLAB_ON_GPU

/* The voxels of word `index` that lie within the footprint and are not hidden, and its first
 * sample. With flags, the host has put those that are not hidden into `plane`. */
ISOSLAB_INLINE uint32_t shown_bits(const isoslab_pore_rule *pore_rule,
                                   ISOSLAB_GLOBAL const uint32_t *plane, uint32_t index,
                                   uint64_t *first) {
  uint32_t row = index / isoslab_row_words(pore_rule), word = index % isoslab_row_words(pore_rule);
  *first = (uint64_t)row * pore_rule->nx + word * ISOSLAB_BITS;
  return isoslab_chord_bits(
             isoslab_chord_of(pore_rule->footprint, pore_rule->nx, row % pore_rule->ny), word) &
         (pore_rule->has_flags ? plane[index] : ~0u);
}

/* ---- Pore space ---- */

ISOSLAB_KERNEL void segment(isoslab_pore_rule pore_rule, uint32_t word_count,
                            ISOSLAB_GLOBAL const void *__restrict__ samples,
                            ISOSLAB_GLOBAL uint32_t *pores, ISOSLAB_GLOBAL uint32_t *counted) {
  uint32_t index = (uint32_t)isoslab_item(), above = 0, numbers = 0;
  if (index >= word_count)
    return;
  uint64_t first;
  uint32_t shown = shown_bits(&pore_rule, pores, index, &first);
  uint32_t length = shown ? isoslab_highest_bit(shown) + 1 : 0;
#define ISOSLAB_SEGMENT_CASE(code, T)                                                              \
  case code:                                                                                       \
    for (uint32_t i = 0; i < length; i++) {                                                        \
      T sample = ISOSLAB_AT(T, samples, first + i);                                                \
      above |= (uint32_t)(sample >= isoslab_threshold_##T(pore_rule.threshold)) << i;              \
      numbers |= (uint32_t)(sample == sample) << i;                                                \
    }                                                                                              \
    break;
  switch (pore_rule.type) { ISOSLAB_ALL_TYPES(ISOSLAB_SEGMENT_CASE) }
  pores[index] = (pore_rule.is_below ? ~above : above) & shown & numbers;
  if (counted)
    counted[index] = shown & numbers;
}

#define ISOSLAB_DEFINE_ROW_KERNEL(name)                                                            \
  ISOSLAB_KERNEL void name(                                                                        \
      isoslab_pore_rule pore_rule, isoslab_rows rows, ISOSLAB_GLOBAL const void *samples,          \
      ISOSLAB_GLOBAL uint32_t *pores, ISOSLAB_GLOBAL uint32_t *counted,                            \
      ISOSLAB_GLOBAL uint64_t *row_runs, ISOSLAB_GLOBAL uint64_t *row_parts,                       \
      ISOSLAB_GLOBAL isoslab_slice_counts *slice_counts, ISOSLAB_GLOBAL uint32_t *parents,         \
      ISOSLAB_GLOBAL isoslab_part *parts, ISOSLAB_GLOBAL const isoslab_cell_tables *tables) {      \
    isoslab_pores slab = {pore_rule, rows,         samples, pores, counted, row_runs,              \
                          row_parts, slice_counts, parents, parts, tables};                        \
    uint32_t row = rows.begin + (uint32_t)isoslab_item();                                          \
    if (row < rows.end)                                                                            \
      isoslab_##name(&slab, row, row + 1);                                                         \
  }
ISOSLAB_ROW_STEPS(ISOSLAB_DEFINE_ROW_KERNEL)

ISOSLAB_KERNEL void clear_words(ISOSLAB_GLOBAL uint32_t *words, uint32_t first, uint32_t count) {
  if (isoslab_item() < count)
    words[first + isoslab_item()] = 0;
}

ISOSLAB_KERNEL void sum_contacts(isoslab_pore_rule pore_rule, uint32_t label_count,
                                 ISOSLAB_GLOBAL const void *samples,
                                 ISOSLAB_GLOBAL uint32_t *counted,
                                 ISOSLAB_GLOBAL const isoslab_cell_tables *tables,
                                 ISOSLAB_GLOBAL const int64_t *labels,
                                 ISOSLAB_GLOBAL isoslab_contact_sums *sums, uint32_t row_count) {
  const isoslab_contact_slab slab = {pore_rule, label_count, samples, counted,
                                     tables,    labels,      sums};
  const uint32_t row = (uint32_t)isoslab_item();
  if (row < row_count)
    isoslab_sum_contacts(&slab, row, row + 1, true);
}

/* ---- Dropping components ---- */

ISOSLAB_KERNEL void count_runs(isoslab_pore_rule pore_rule, uint32_t row_count,
                               ISOSLAB_GLOBAL uint32_t *pores, ISOSLAB_GLOBAL uint64_t *row_runs) {
  uint32_t row = (uint32_t)isoslab_item();
  if (row < row_count)
    row_runs[row] = isoslab_runs_of_row(&pore_rule, pores, row);
}

ISOSLAB_KERNEL void erase_runs(isoslab_pore_rule pore_rule, uint32_t row_count,
                               ISOSLAB_GLOBAL uint32_t *pores,
                               ISOSLAB_GLOBAL const uint64_t *row_runs,
                               ISOSLAB_GLOBAL const uint8_t *kept, uint64_t first_bit,
                               uint64_t value, ISOSLAB_GLOBAL void *samples) {
  uint32_t row = (uint32_t)isoslab_item();
  if (row < row_count)
    isoslab_erase_row(&pore_rule, pores, row, kept, first_bit + row_runs[row], value, samples);
}

/* ---- Histograms. A work item takes every item_count-th word. ---- */

#define ISOSLAB_KEY_PARAMETERS                                                                     \
  isoslab_pore_rule pore_rule, uint32_t word_count, uint32_t item_count,                           \
      ISOSLAB_GLOBAL const void *__restrict__ samples, ISOSLAB_GLOBAL const uint32_t *plane
#define ISOSLAB_FOR_EACH_KEY(key)                                                                  \
  for (uint64_t index = isoslab_item(), first, key; index < word_count; index += item_count)       \
    for (uint32_t left = shown_bits(&pore_rule, plane, (uint32_t)index, &first); left;             \
         left &= left - 1)                                                                         \
      if (isoslab_key_of(pore_rule.type, samples, first + isoslab_lowest_bit(left), &key))

ISOSLAB_KERNEL void find_keys(ISOSLAB_KEY_PARAMETERS, isoslab_key_range limits,
                              ISOSLAB_GLOBAL isoslab_key_range *of_groups) {
  ISOSLAB_SHARED isoslab_key_range of_lanes[ISOSLAB_GROUP];
  isoslab_key_range found = isoslab_no_keys();
  ISOSLAB_FOR_EACH_KEY(key) {
    isoslab_note_key(&found, limits, key);
  }
  of_lanes[isoslab_lane()] = found;
  isoslab_barrier();
  if (isoslab_lane() > 0)
    return;
  for (uint32_t lane = 1; lane < ISOSLAB_GROUP; lane++)
    isoslab_widen_keys(&found, of_lanes[lane]);
  of_groups[isoslab_group()] = found;
}

ISOSLAB_INLINE void add_to_bin(ISOSLAB_IN_SHARED uint32_t *near, ISOSLAB_GLOBAL uint32_t *far,
                               uint32_t bin, uint32_t count) {
  if (count > 0 && bin < ISOSLAB_BYTE_BINS)
    isoslab_atomic_add(&near[bin], count);
  else if (count > 0)
    isoslab_atomic_add(&far[bin], count);
}

/* Equal neighbours are added at once, since a segmented scan fills only two bins. */
ISOSLAB_KERNEL void count_keys(ISOSLAB_KEY_PARAMETERS, isoslab_binning binning,
                               ISOSLAB_GLOBAL uint32_t *counts) {
  ISOSLAB_SHARED uint32_t near[ISOSLAB_BYTE_BINS];
  for (uint32_t bin = isoslab_lane(); bin < ISOSLAB_BYTE_BINS; bin += ISOSLAB_GROUP)
    near[bin] = 0;
  isoslab_barrier();
  uint32_t latest = 0, repeats = 0;
  ISOSLAB_FOR_EACH_KEY(key) {
    uint32_t bin = isoslab_bin_of(pore_rule.type, &binning, key);
    if (bin != latest) {
      add_to_bin(near, counts, latest, repeats);
      repeats = 0;
    }
    latest = bin;
    repeats++;
  }
  add_to_bin(near, counts, latest, repeats);
  isoslab_barrier();
  for (uint32_t bin = isoslab_lane(); bin < ISOSLAB_BYTE_BINS; bin += ISOSLAB_GROUP)
    if (near[bin])
      isoslab_atomic_add(&counts[bin], near[bin]);
}

#endif
#endif
