/* The GPU kernels that count each span's points and triangles, and list the spans that have any.
 *
 * Those are the busy spans. `totals` has their number as a third kind. The buffer `busy` holds a
 * bit for each span, and then their indices in order. */
#ifndef ISOSLAB_CONTOUR_COUNT_KERNELS_H
#define ISOSLAB_CONTOUR_COUNT_KERNELS_H

#include "contour/classify_kernels.h"
#include "runtime/scan_kernels.h"

#define ISOSLAB_BUSY_SPANS 2
#define ISOSLAB_GROUP_WORDS (ISOSLAB_GROUP / 32)

#if ISOSLAB_ON_GPU

#define ISOSLAB_PLANE_PARAMETERS                                                                   \
  isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *inside,                                    \
      ISOSLAB_GLOBAL const isoslab_word *live, ISOSLAB_GLOBAL const isoslab_word *solid,           \
      ISOSLAB_GLOBAL uint32_t *prefixes, ISOSLAB_GLOBAL uint64_t *totals,                          \
      ISOSLAB_GLOBAL uint32_t *busy, ISOSLAB_GLOBAL uint8_t *table

/* Evaluates call(ranks) with a constant set of ranks. Caps have kernels of their own, so that they
 * cost other jobs no registers. */
#define ISOSLAB_BY_RANKS_IF(is_capped, call)                                                       \
  ((is_capped)            ? call(ISOSLAB_ALL_RANKS)                                                \
   : grid.edge_count == 3 ? call(ISOSLAB_CUBE_RANKS)                                               \
                          : call(ISOSLAB_TETRAHEDRON_RANKS))

ISOSLAB_INLINE void count_group(ISOSLAB_PLANE_PARAMETERS, bool is_capped,
                                ISOSLAB_IN_SHARED uint32_t *shared,
                                ISOSLAB_IN_SHARED uint32_t *marks) {
  isoslab_planes planes = {inside, live, solid, 0, 0};
  uint32_t index = (uint32_t)isoslab_item(), lane = isoslab_lane(), own = 0;
  if (lane < ISOSLAB_GROUP_WORDS)
    marks[lane] = 0;
  isoslab_barrier();
  if (index < grid.span_count) {
    isoslab_span span;
    isoslab_locate_span(&grid, index, &span);
#define ISOSLAB_COUNT_SPAN(ranks) isoslab_count_span(&grid, &planes, table, ranks, &span)
    own = ISOSLAB_BY_RANKS_IF(is_capped, ISOSLAB_COUNT_SPAN);
  }
  if (own)
    isoslab_atomic_or(&marks[lane / 32], 1u << lane % 32);
  uint32_t through = isoslab_group_sum_uint32_t(shared, own), stride = grid.group_count + 1;
  prefixes[index] = through - own;
  if (lane == ISOSLAB_GROUP - 1) {
    uint32_t busy_count = 0;
    ISOSLAB_UNROLL
    for (uint32_t word = 0; word < ISOSLAB_GROUP_WORDS; word++)
      busy_count +=
          isoslab_popcount(busy[ISOSLAB_GROUP_WORDS * isoslab_group() + word] = marks[word]);
    totals[isoslab_group()] = through & ISOSLAB_POINT_MASK;
    totals[stride + isoslab_group()] = through >> ISOSLAB_POINT_BITS;
    totals[2 * stride + isoslab_group()] = busy_count;
  }
  if (index <= ISOSLAB_BUSY_SPANS)
    totals[index * stride + grid.group_count] = 0;
}

#define ISOSLAB_DEFINE_COUNT(name, is_capped)                                                      \
  ISOSLAB_KERNEL void name(ISOSLAB_PLANE_PARAMETERS) {                                             \
    ISOSLAB_SHARED uint32_t shared[2 * ISOSLAB_GROUP], marks[ISOSLAB_GROUP_WORDS];                 \
    count_group(grid, inside, live, solid, prefixes, totals, busy, table, is_capped, shared,       \
                marks);                                                                            \
  }
ISOSLAB_DEFINE_COUNT(count_spans, false)
ISOSLAB_DEFINE_COUNT(count_capped_spans, true)

ISOSLAB_INLINE uint32_t busy_spans_before(const isoslab_grid *grid, const isoslab_planes *planes,
                                          ISOSLAB_GLOBAL const uint32_t *busy, uint32_t index) {
  uint32_t group = index / ISOSLAB_GROUP;
  uint32_t count = (uint32_t)isoslab_group_offset(grid, planes, ISOSLAB_BUSY_SPANS, group);
  for (uint32_t word = group * ISOSLAB_GROUP_WORDS; word < index / 32; word++)
    count += isoslab_popcount(busy[word]);
  return count + isoslab_popcount(busy[index / 32] & isoslab_below(index % 32));
}

/* A work item for each word of bits. The first also leaves the slab's counts for the host. */
ISOSLAB_KERNEL void list_busy_spans(ISOSLAB_PLANE_PARAMETERS) {
  isoslab_planes planes = {inside, live, solid, prefixes, totals};
  uint32_t word = (uint32_t)isoslab_item(), word_count = grid.group_count * ISOSLAB_GROUP_WORDS;
  uint32_t bits = word < word_count ? busy[word] : 0;
  if (bits)
    for (uint32_t at = word_count + busy_spans_before(&grid, &planes, busy, 32 * word); bits;
         bits &= bits - 1)
      busy[at++] = 32 * word + isoslab_lowest_bit(bits);
  if (word > 0)
    return;
  isoslab_counts counts = isoslab_sum_up(&grid, &planes);
  counts.found_nan = counts_after(table)[1].found_nan;
  counts_after(table)[0] = counts;
}

#endif
#endif
