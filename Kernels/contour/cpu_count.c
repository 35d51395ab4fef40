/* Counts each span's points and triangles on the CPU. */
#include "contour/cpu_loops.h"

ISOSLAB_INLINE void count_groups(const isoslab_cpu_task *task, uint32_t edge_count, uint32_t begin,
                                 uint32_t end) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  uint32_t *prefixes = (uint32_t *)planes.prefixes, index = begin * ISOSLAB_GROUP_SPANS;
  uint64_t *totals = (uint64_t *)planes.totals;
  isoslab_span span;
  isoslab_locate_span(&grid, index, &span);
  for (uint32_t group = begin; group < end; group++) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < ISOSLAB_GROUP_SPANS; i++, index++) {
      prefixes[index] = sum;
      if (index < grid.span_count)
        sum += isoslab_count_span(&grid, &planes, table, edge_count, &span);
      isoslab_step_span(&grid, &span);
    }
    totals[group] = sum & 0xffff;
    totals[grid.group_count + 1 + group] = sum >> 16;
  }
}

ISOSLAB_INLINE void count_range(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  if (task->pass->grid.edge_count == 3)
    count_groups(task, 3, (uint32_t)begin, (uint32_t)begin + count);
  else
    count_groups(task, 7, (uint32_t)begin, (uint32_t)begin + count);
}

ISOSLAB_DEFINE_LOOP(isoslab_count_loop, count_range)
