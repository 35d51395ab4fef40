/* Prefix sums of 32-bit counts on a GPU. A program that calls isoslab_gpu_scan_counts() includes
 * this. Tiles are summed, the sums scanned, and then each tile is scanned from its own start. */
#ifndef ISOSLAB_COUNT_KERNELS_H
#define ISOSLAB_COUNT_KERNELS_H

#include "runtime/scan_kernels.h"

#define ISOSLAB_COUNT_ITEMS 16
#define ISOSLAB_COUNT_TILE (ISOSLAB_GROUP * ISOSLAB_COUNT_ITEMS)

#if ISOSLAB_ON_GPU

#if defined(__CUDACC__)
#include <cub/block/block_scan.cuh>
typedef cub::BlockScan<uint32_t, ISOSLAB_GROUP, cub::BLOCK_SCAN_WARP_SCANS> isoslab_tile_scan;
typedef isoslab_tile_scan::TempStorage isoslab_tile_storage;
ISOSLAB_INLINE uint32_t isoslab_tile_sum(isoslab_tile_storage *storage, uint32_t value) {
  isoslab_tile_scan(*storage).InclusiveSum(value, value);
  return value;
}
#else
typedef struct isoslab_tile_storage {
  uint32_t values[2 * ISOSLAB_GROUP];
} isoslab_tile_storage;
#define isoslab_tile_sum(storage, value) isoslab_group_sum_uint32_t((storage)->values, value)
#endif

typedef union isoslab_count_run {
  uint4 wide[ISOSLAB_COUNT_ITEMS / 4];
  uint32_t each[ISOSLAB_COUNT_ITEMS];
} isoslab_count_run;

/* Loads this work item's counts as their exclusive prefix sums, and gives their sum. */
ISOSLAB_INLINE uint32_t isoslab_load_counts(ISOSLAB_GLOBAL const uint32_t *counts, uint64_t count,
                                            isoslab_count_run *run) {
  uint64_t start = isoslab_item() * ISOSLAB_COUNT_ITEMS;
  if (start + ISOSLAB_COUNT_ITEMS <= count) {
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS / 4; i++)
      run->wide[i] = ISOSLAB_AT(uint4, counts, start / 4 + i);
  } else {
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS; i++)
      run->each[i] = start + i < count ? counts[start + i] : 0;
  }
  uint32_t sum = 0;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS; i++) {
    uint32_t own = run->each[i];
    run->each[i] = sum;
    sum += own;
  }
  return sum;
}

ISOSLAB_KERNEL void sum_count_tiles(ISOSLAB_GLOBAL const uint32_t *counts, uint64_t count,
                                    ISOSLAB_GLOBAL uint64_t *sums) {
  ISOSLAB_SHARED isoslab_tile_storage storage;
  isoslab_count_run run;
  uint32_t through = isoslab_tile_sum(&storage, isoslab_load_counts(counts, count, &run));
  if (isoslab_lane() == ISOSLAB_GROUP - 1)
    sums[isoslab_group()] = through;
  if (isoslab_item() == 0)
    sums[count / ISOSLAB_COUNT_TILE + 1] = 0; /* becomes the total */
}

ISOSLAB_KERNEL void scan_count_tiles(ISOSLAB_GLOBAL uint32_t *counts, uint64_t count,
                                     ISOSLAB_GLOBAL const uint64_t *sums) {
  ISOSLAB_SHARED isoslab_tile_storage storage;
  isoslab_count_run run;
  uint32_t own = isoslab_load_counts(counts, count, &run);
  uint32_t before = (uint32_t)sums[isoslab_group()] + isoslab_tile_sum(&storage, own) - own;
  uint64_t start = isoslab_item() * ISOSLAB_COUNT_ITEMS;
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS; i++)
    run.each[i] += before;
  if (start + ISOSLAB_COUNT_ITEMS <= count) {
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS / 4; i++)
      ((ISOSLAB_GLOBAL uint4 *)counts)[start / 4 + i] = run.wide[i];
  } else {
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < ISOSLAB_COUNT_ITEMS; i++)
      if (start + i <= count)
        counts[start + i] = run.each[i];
  }
}

#endif
#endif
