#include "runtime/counts.h"

#include "runtime/count_kernels.h"
#include "runtime/system.h"

enum { MOST_PARTS = 256, SMALLEST_PART = 1 << 16 };

typedef struct scan {
  uint32_t *counts;
  uint64_t part_length;
  uint64_t sums[MOST_PARTS];
} scan;

static void sum_part(void *user, uint64_t begin, uint64_t end) {
  scan *task = user;
  uint64_t sum = 0;
  for (uint64_t i = begin; i < end; i++)
    sum += task->counts[i];
  task->sums[begin / task->part_length] = sum;
}

static void scan_part(void *user, uint64_t begin, uint64_t end) {
  const scan *task = user;
  uint32_t *counts = task->counts, sum = (uint32_t)task->sums[begin / task->part_length];
  for (uint64_t i = begin; i < end; i++) {
    uint32_t own = counts[i];
    counts[i] = sum;
    sum += own;
  }
}

uint64_t isoslab_scan_counts(isoslab_team *team, uint32_t *counts, uint64_t count) {
  scan task = {counts, isoslab_max(isoslab_divide_up(count, MOST_PARTS), SMALLEST_PART), {0}};
  isoslab_parallel_for(team, count, task.part_length, sum_part, &task);
  uint64_t total = 0;
  for (uint64_t part = 0; part * task.part_length < count; part++) {
    uint64_t own = task.sums[part];
    task.sums[part] = total;
    total += own;
  }
  isoslab_parallel_for(team, count, task.part_length, scan_part, &task);
  counts[count] = (uint32_t)total;
  return total;
}

static uint64_t tile_count_of(uint64_t count) {
  return count / ISOSLAB_COUNT_TILE + 1; /* the total needs a place too */
}

uint64_t isoslab_count_sums_size(uint64_t count) {
  return isoslab_scan_buffer_size(tile_count_of(count) + 1);
}

void isoslab_gpu_scan_counts(isoslab_gpu *gpu, void *counts, uint64_t count, void *sums,
                             uint64_t *total) {
  const isoslab_argument arguments[] = {ISOSLAB_ARGUMENT(counts), ISOSLAB_ARGUMENT(count),
                                        ISOSLAB_ARGUMENT(sums)};
  uint64_t tile_count = tile_count_of(count);
  isoslab_gpu_launch(gpu, "sum_count_tiles", tile_count * ISOSLAB_GROUP, arguments, 3);
  isoslab_gpu_scan(gpu, sums, tile_count + 1);
  isoslab_gpu_launch(gpu, "scan_count_tiles", tile_count * ISOSLAB_GROUP, arguments, 3);
  if (total &&
      isoslab_gpu_fetch(gpu, total, sums, tile_count * sizeof *total, sizeof *total) != ISOSLAB_OK)
    *total = 0;
}
