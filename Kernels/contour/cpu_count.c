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

/* Sets a bit for each span of the group that has samples of the capped phase. */
ISOSLAB_INLINE uint64_t find_closed(const isoslab_word *inside, bool caps_below) {
  uint64_t candidates = 0;
  for (uint64_t i = 0; i < ISOSLAB_GROUP_SPANS; i++)
    candidates |= (uint64_t)(inside[i] != -(isoslab_word)caps_below) << i;
  return candidates;
}

/* Sets a bit for each span of the group that is near the volume's faces; see isoslab_is_deep().
 * The grid must have no mask. */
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

/* Counts some of a group's candidates in a faster way, and returns those that are left. */
typedef uint64_t (*shortcut_fn)(const isoslab_grid *grid, const isoslab_word *inside,
                                uint32_t first, uint64_t candidates, uint32_t *counts);

ISOSLAB_INLINE void count_groups(const isoslab_cpu_task *task, uint32_t ranks, shortcut_fn shortcut,
                                 uint32_t begin, uint32_t end) {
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
    if (shortcut && candidates)
      candidates = shortcut(&grid, planes.inside, first, candidates, counts);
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
#define COUNT_GROUPS(ranks)                                                                        \
  count_groups(task, ranks, NULL, (uint32_t)begin, (uint32_t)begin + count)
  ISOSLAB_BY_RANKS(&task->pass->grid, COUNT_GROUPS);
}

#if defined(__x86_64__)

#define NEXT(words) _mm512_srli_epi64(words, 1)
#define COUNT(words, among) _mm512_popcnt_epi64((words) & (among))

/* Counts eight spans for marching cubes. A cell that the surface cuts once has two triangles
 * fewer than it has crossed edges. That is wrong for other cells, so this returns a bit for each
 * span that has one. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE uint8_t count_eight(const isoslab_word *inside,
                                                              uint64_t up, uint64_t over,
                                                              __m512i present, uint32_t *counts) {
  const __m512i r0 = _mm512_loadu_si512(inside), r1 = _mm512_loadu_si512(inside + up),
                r2 = _mm512_loadu_si512(inside + over), r3 = _mm512_loadu_si512(inside + up + over);
  const __m512i samples = present & (int64_t)isoslab_below(ISOSLAB_SPAN),
                cells = NEXT(present) & samples;
  /* A cell's edges, named for their axis and the corner that they start at. */
  const __m512i x0 = r0 ^ NEXT(r0), x2 = r1 ^ NEXT(r1), x4 = r2 ^ NEXT(r2), x6 = r3 ^ NEXT(r3);
  const __m512i y0 = r0 ^ r1, y1 = NEXT(y0), y4 = r2 ^ r3, y5 = NEXT(y4);
  const __m512i z0 = r0 ^ r2, z1 = NEXT(z0), z2 = r1 ^ r3, z3 = NEXT(z2);
  const __m512i points = COUNT(x0, cells) + COUNT(y0, samples) + COUNT(z0, samples);
  const __m512i edges = COUNT(x0, cells) + COUNT(x2, cells) + COUNT(x4, cells) + COUNT(x6, cells) +
                        COUNT(y0, cells) + COUNT(y1, cells) + COUNT(y4, cells) + COUNT(y5, cells) +
                        COUNT(z0, cells) + COUNT(z1, cells) + COUNT(z2, cells) + COUNT(z3, cells);
  const __m512i cut = COUNT(x0 | y0 | y1 | z0 | z1 | z2 | z3, cells);
  _mm256_storeu_si256(
      (__m256i *)counts,
      _mm512_cvtepi64_epi32(points | _mm512_slli_epi64(edges - cut - cut, ISOSLAB_POINT_BITS)));
  const __m512i ambiguous_face = (x0 & x2 & y0) | (x4 & x6 & y4) | (x0 & x4 & z0) | (x2 & x6 & z2) |
                                 (y0 & y4 & z0) | (y1 & y5 & z1);
  const __m512i opposite_corners = (x0 & x6 & ((y0 & z0 & y5 & z3) | (y1 & z1 & y4 & z2))) |
                                   (x2 & x4 & ((y0 & z2 & y5 & z1) | (y1 & z3 & y4 & z0)));
  return _mm512_test_epi64_mask(ambiguous_face | opposite_corners, cells);
}

/* This shortcut serves groups that do not reach the volume's far faces across y and z. */
ISOSLAB_TARGET_LATE_AVX512 static uint64_t count_by_edges(const isoslab_grid *grid,
                                                          const isoslab_word *inside,
                                                          uint32_t first, uint64_t candidates,
                                                          uint32_t *counts) {
  const uint64_t up = grid->row_spans, over = up * grid->ny;
  isoslab_span start;
  isoslab_locate_span(grid, first, &start);
  const uint64_t column = start.x / ISOSLAB_SPAN;
  if (start.z >= grid->stop || start.y * up + column + ISOSLAB_GROUP_SPANS > over - up)
    return candidates;
  uint64_t row_ends = 0, left = 0;
  for (uint64_t i = up - 1 - column; i < ISOSLAB_GROUP_SPANS; i += up)
    row_ends |= UINT64_C(1) << i;
  const int64_t at_end =
      (int64_t)isoslab_first_bits(grid->nx - (grid->row_spans - 1) * ISOSLAB_SPAN);
  while (candidates) {
    const uint32_t i = isoslab_lowest_bit(candidates) / 8 * 8;
    const __m512i present =
        _mm512_mask_set1_epi64(_mm512_set1_epi64(-1), (uint8_t)(row_ends >> i), at_end);
    left |= (uint64_t)count_eight(inside + first + i, up, over, present, counts + i) << i;
    candidates &= ~(UINT64_C(0xff) << i);
  }
  return left;
}

ISOSLAB_INLINE void count_in_vectors(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  const isoslab_grid *grid = &task->pass->grid;
  if (grid->edge_count == 3 && !grid->is_masked && !grid->is_capped && isoslab_has_late_avx512())
    count_groups(task, ISOSLAB_CUBE_RANKS, count_by_edges, (uint32_t)begin,
                 (uint32_t)begin + count);
  else
    count_range(task, begin, count);
}

#endif

ISOSLAB_DEFINE_LOOP(isoslab_count_loop, count_range, count_in_vectors)
