/* Counts each span's points and triangles on the CPU. */
#include "contour/cpu_loops.h"

/* Bit i is set if span i of the group may be crossed. Most are not, and this loop vectorises. At
 * the far faces it looks at words that are no neighbours, which can only set more bits. */
ISOSLAB_INLINE uint64_t find_candidates(const isoslab_word *inside, uint64_t up, uint64_t over) {
  uint64_t candidates = 0;
  for (uint64_t i = 0; i < ISOSLAB_GROUP_SPANS; i++) {
    isoslab_word own = inside[i];
    isoslab_word mixed = (own ^ inside[i + up]) | (own ^ inside[i + over]) |
                         (own ^ inside[i + up + over]) | (own ^ own >> 1) << 1;
    candidates |= (uint64_t)(mixed != 0) << i;
  }
  return candidates;
}

/* Likewise for spans that have samples of the phase to close. */
ISOSLAB_INLINE uint64_t find_closed(const isoslab_word *inside, bool caps_below) {
  uint64_t candidates = 0;
  for (uint64_t i = 0; i < ISOSLAB_GROUP_SPANS; i++)
    candidates |= (uint64_t)(inside[i] != -(isoslab_word)caps_below) << i;
  return candidates;
}

/* Likewise for spans that are not deep, in a grid with no mask. */
ISOSLAB_INLINE uint64_t find_shallow(const isoslab_grid *grid, uint32_t first) {
  uint64_t candidates = 0;
  isoslab_span row;
  isoslab_locate_span(grid, first, &row);
  for (int64_t at = -(int64_t)(row.x / ISOSLAB_SPAN); at < ISOSLAB_GROUP_SPANS;
       at += grid->row_spans) {
    int64_t end = at + grid->row_spans, deep_end = end - 2;
    uint64_t whole = ~isoslab_first_bits(at > 0 ? at : 0) & isoslab_first_bits(end);
    uint64_t deep =
        ~isoslab_first_bits(at >= 0 ? at + 1 : 0) & isoslab_first_bits(deep_end > 0 ? deep_end : 0);
    candidates |= isoslab_is_deep(grid, ISOSLAB_SPAN, row.y, row.z) ? whole & ~deep : whole;
    row.z += ++row.y == grid->ny;
    row.y = row.y == grid->ny ? 0 : row.y;
  }
  return candidates;
}

ISOSLAB_INLINE void count_groups(const isoslab_cpu_task *task, uint32_t ranks, uint32_t begin,
                                 uint32_t end) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  uint64_t *totals = (uint64_t *)planes.totals;
  for (uint32_t group = begin; group < end; group++) {
    uint32_t first = group * ISOSLAB_GROUP_SPANS, sum = 0, counts[ISOSLAB_GROUP_SPANS] = {0};
    uint32_t *prefixes = (uint32_t *)planes.prefixes + first;
    uint64_t candidates =
        find_candidates(planes.inside + first, grid.row_spans, (uint64_t)grid.row_spans * grid.ny);
    if (ranks & ISOSLAB_WITH_CAPS)
      candidates |= find_closed(planes.inside + first, grid.caps_below) &
                    (grid.is_masked ? UINT64_MAX : find_shallow(&grid, first));
    if (group + 1 == grid.group_count)
      candidates &= isoslab_below(grid.span_count - first);
    for (; candidates; candidates &= candidates - 1) {
      isoslab_span span;
      isoslab_locate_span(&grid, first + isoslab_lowest_bit(candidates), &span);
      counts[span.index - first] = isoslab_count_span(&grid, &planes, table, ranks, &span);
    }
    ISOSLAB_UNROLL
    for (uint32_t i = 0; i < ISOSLAB_GROUP_SPANS; i++) {
      prefixes[i] = sum;
      sum += counts[i];
    }
    totals[group] = sum & ISOSLAB_POINT_MASK;
    totals[grid.group_count + 1 + group] = sum >> ISOSLAB_POINT_BITS;
  }
}

ISOSLAB_INLINE void count_range(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
#define COUNT_GROUPS(ranks) count_groups(task, ranks, (uint32_t)begin, (uint32_t)begin + count)
  ISOSLAB_BY_RANKS(&task->pass->grid, COUNT_GROUPS);
}

ISOSLAB_DEFINE_LOOP(isoslab_count_loop, count_range, count_range)
