/* The GPU kernels that turn samples into bit planes.
 *
 * The slab is one flat array here, so every load is aligned whatever the row length. A resident
 * volume also keeps the lowest and highest sample of each block of runs, and a block that lies on
 * one side of the isovalue is then not read. */
#ifndef ISOSLAB_CLASSIFY_KERNELS_H
#define ISOSLAB_CLASSIFY_KERNELS_H

#include "contour/spans.h"

/* A run of samples is at least 32 bytes and 8 samples. */
#define ISOSLAB_RUN_LENGTH(sample_size) ((sample_size) < 4 ? 32 / (sample_size) : 8)
#define ISOSLAB_CLASSIFY_RUNS 4 /* for each work item */
#define ISOSLAB_BLOCK_RUNS 16

/* The table's buffer ends with two isoslab_counts: the result, and one that collects found_nan. */
#define ISOSLAB_COUNTS_OFFSET ISOSLAB_TABLE_SIZE

#if ISOSLAB_ON_GPU

#define ISOSLAB_DEFINE_CLASSIFY(code, T)                                                           \
  typedef union {                                                                                  \
    uint4 wide[ISOSLAB_RUN_LENGTH(sizeof(T)) * sizeof(T) / 16];                                    \
    T each[ISOSLAB_RUN_LENGTH(sizeof(T))];                                                         \
  } run_##T;                                                                                       \
  ISOSLAB_INLINE void load_run_##T(ISOSLAB_GLOBAL const void *samples, uint64_t run,               \
                                   run_##T *loaded) {                                              \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t i = 0; i < sizeof *loaded / 16; i++)                                             \
      loaded->wide[i] = ISOSLAB_AT(uint4, samples, run * (sizeof *loaded / 16) + i);               \
  }                                                                                                \
  /* A NaN becomes both ends, and so the block is always read. */                                  \
  ISOSLAB_INLINE void find_range_##T(ISOSLAB_GLOBAL const void *samples, uint64_t block,           \
                                     ISOSLAB_GLOBAL void *ranges) {                                \
    T low = ISOSLAB_AT(T, samples, block * ISOSLAB_BLOCK_RUNS * ISOSLAB_RUN_LENGTH(sizeof(T))),    \
      high = low;                                                                                  \
    _Pragma("unroll 2") for (uint32_t run = 0; run < ISOSLAB_BLOCK_RUNS; run++) {                  \
      run_##T loaded;                                                                              \
      load_run_##T(samples, block *ISOSLAB_BLOCK_RUNS + run, &loaded);                             \
      ISOSLAB_UNROLL                                                                               \
      for (uint32_t i = 0; i < ISOSLAB_RUN_LENGTH(sizeof(T)); i++) {                               \
        T sample = loaded.each[i];                                                                 \
        low = sample < low || sample != sample ? sample : low;                                     \
        high = sample > high || sample != sample ? sample : high;                                  \
      }                                                                                            \
    }                                                                                              \
    ((ISOSLAB_GLOBAL T *)ranges)[2 * block] = low;                                                 \
    ((ISOSLAB_GLOBAL T *)ranges)[2 * block + 1] = high;                                            \
  }                                                                                                \
  ISOSLAB_INLINE bool classify_##T(ISOSLAB_GLOBAL const void *samples, uint64_t count,             \
                                   uint64_t threshold, ISOSLAB_GLOBAL const void *ranges,          \
                                   uint64_t block_count, ISOSLAB_GLOBAL void *plane) {             \
    const uint32_t length = ISOSLAB_RUN_LENGTH(sizeof(T));                                         \
    const uint64_t first =                                                                         \
        (uint64_t)isoslab_group() * ISOSLAB_CLASSIFY_RUNS * ISOSLAB_GROUP + isoslab_lane();        \
    T limit = isoslab_threshold_##T(threshold);                                                    \
    uint32_t all_inside = 0, all_outside = 0; /* a bit for each turn */                            \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t turn = 0; turn < ISOSLAB_CLASSIFY_RUNS; turn++) {                                \
      uint64_t block = (first + turn * ISOSLAB_GROUP) / ISOSLAB_BLOCK_RUNS;                        \
      if (sizeof(T) > 1 && block < block_count) {                                                  \
        all_inside |= (uint32_t)(ISOSLAB_AT(T, ranges, 2 * block) >= limit) << turn;               \
        all_outside |= (uint32_t)(ISOSLAB_AT(T, ranges, 2 * block + 1) < limit) << turn;           \
      }                                                                                            \
    }                                                                                              \
    bool found_nan = false;                                                                        \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t turn = 0; turn < ISOSLAB_CLASSIFY_RUNS; turn++) {                                \
      uint64_t run = first + turn * ISOSLAB_GROUP;                                                 \
      uint32_t bits = 0;                                                                           \
      if ((all_inside | all_outside) >> turn & 1) {                                                \
        bits = all_inside >> turn & 1 ? ~0u : 0;                                                   \
      } else if ((run + 1) * length <= count) {                                                    \
        run_##T loaded;                                                                            \
        load_run_##T(samples, run, &loaded);                                                       \
        ISOSLAB_UNROLL                                                                             \
        for (uint32_t i = 0; i < length; i++) {                                                    \
          bits |= (uint32_t)(loaded.each[i] >= limit) << i;                                        \
          found_nan |= loaded.each[i] != loaded.each[i];                                           \
        }                                                                                          \
      } else if (run * length >= 8 * ISOSLAB_PLANE_SIZE(count)) {                                  \
        break;                                                                                     \
      } else {                                                                                     \
        for (uint32_t i = 0; run * length + i < count; i++) {                                      \
          T sample = ISOSLAB_AT(T, samples, run * length + i);                                     \
          bits |= (uint32_t)(sample >= limit) << i;                                                \
          found_nan |= sample != sample;                                                           \
        }                                                                                          \
      }                                                                                            \
      if (length == 32)                                                                            \
        ((ISOSLAB_GLOBAL uint32_t *)plane)[run] = bits;                                            \
      else if (length == 16)                                                                       \
        ((ISOSLAB_GLOBAL uint16_t *)plane)[run] = (uint16_t)bits;                                  \
      else                                                                                         \
        ((ISOSLAB_GLOBAL uint8_t *)plane)[run] = (uint8_t)bits;                                    \
    }                                                                                              \
    return found_nan;                                                                              \
  }
ISOSLAB_ALL_TYPES(ISOSLAB_DEFINE_CLASSIFY)

ISOSLAB_INLINE ISOSLAB_GLOBAL isoslab_counts *counts_after(ISOSLAB_GLOBAL uint8_t *table) {
  return (ISOSLAB_GLOBAL isoslab_counts *)(table + ISOSLAB_COUNTS_OFFSET);
}

ISOSLAB_KERNEL void find_ranges(ISOSLAB_GLOBAL const void *__restrict__ samples, uint32_t type,
                                ISOSLAB_GLOBAL void *__restrict__ ranges, uint64_t block_count) {
  if (isoslab_item() >= block_count)
    return;
#define ISOSLAB_RANGE_CASE(code, T)                                                                \
  case code:                                                                                       \
    if (sizeof(T) > 1)                                                                             \
      find_range_##T(samples, isoslab_item(), ranges);                                             \
    break;
  switch (type) { ISOSLAB_ALL_TYPES(ISOSLAB_RANGE_CASE) }
}

/* block_count is 0 if there are no ranges. */
ISOSLAB_KERNEL void classify(ISOSLAB_GLOBAL const void *__restrict__ samples, uint64_t count,
                             uint32_t type, uint64_t threshold,
                             ISOSLAB_GLOBAL const void *__restrict__ ranges, uint64_t block_count,
                             ISOSLAB_GLOBAL void *__restrict__ plane,
                             ISOSLAB_GLOBAL uint8_t *table) {
  bool found_nan = false;
#define ISOSLAB_CLASSIFY_CASE(code, T)                                                             \
  case code: found_nan = classify_##T(samples, count, threshold, ranges, block_count, plane); break;
  switch (type) { ISOSLAB_ALL_TYPES(ISOSLAB_CLASSIFY_CASE) }
  if (found_nan)
    counts_after(table)[1].found_nan = 1;
}

ISOSLAB_KERNEL void mask_cylinder(isoslab_grid grid, isoslab_footprint footprint,
                                  ISOSLAB_GLOBAL isoslab_word *shown,
                                  ISOSLAB_GLOBAL isoslab_word *owned) {
  uint64_t index = isoslab_item();
  if (index < ISOSLAB_PLANE_SIZE(grid.sample_count) / sizeof *shown)
    shown[index] = owned[index] = isoslab_footprint_word(&grid, footprint, index);
}

ISOSLAB_KERNEL void find_live_cells(isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *numbers,
                                    ISOSLAB_GLOBAL const isoslab_word *owned,
                                    ISOSLAB_GLOBAL isoslab_word *live) {
  uint64_t index = isoslab_item();
  if (index < ISOSLAB_PLANE_SIZE(grid.sample_count) / sizeof *live)
    live[index] = isoslab_live_word(&grid, numbers, owned, index);
}

#endif
#endif
