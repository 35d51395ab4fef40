/* Counting and numbering on bit planes, for the cpu and GPU back ends.
 *
 * Each row of samples is cut into spans, two samples shorter than a machine word, so that one word
 * holds a span, the next span's first sample and that sample's neighbour. XOR between words gives
 * the crossed edges. A point's id is its span's offset plus a count of lower bits, so welding needs
 * no hash, sort or atomic.
 *
 * Offsets have two levels. `prefixes` has 15 bits of points and 17 of triangles for each span,
 * within its group of spans. `totals` has group_count + 1 point offsets and then as many triangle
 * offsets, scanned as one array. The last group always has a spare span. */
#ifndef ISOSLAB_SPANS_H
#define ISOSLAB_SPANS_H

#include "contour/borders.h"

/* An edge's rank is its number among the edges that start at one sample, and these are sets of
 * ranks as bits. Functions take one as the constant `ranks`, so the compiler drops the code for
 * other edges. */
#define ISOSLAB_CUBE_RANKS 0x07u
#define ISOSLAB_TETRAHEDRON_RANKS 0x7fu
#define ISOSLAB_WITH_CAPS (1u << ISOSLAB_CAP_RANK)
#define ISOSLAB_ALL_RANKS 0xffu /* serves any job with caps */
/* NOLINTBEGIN(bugprone-macro-parentheses): `rank` is a name */
#define ISOSLAB_FOR_RANKS(rank, ranks)                                                             \
  ISOSLAB_UNROLL                                                                                   \
  for (uint32_t rank = 0; rank < 8; rank++)                                                        \
    if ((ranks) >> rank & 1)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A sample has at most 8 points, and a cell with its caps this many triangles. Only the ends of a
 * run of live cells have caps across x, so the cells of a span have fewer than 29 on average. */
#define ISOSLAB_MAX_CAPPED_TRIANGLES 36
#define ISOSLAB_POINT_BITS 15
#define ISOSLAB_POINT_MASK ((1u << ISOSLAB_POINT_BITS) - 1)

typedef struct isoslab_span {
  uint32_t index, x, y, z;
  isoslab_word rows[4];  /* inside bits at y, y + 1, and both again at z + 1 */
  isoslab_word edges[8]; /* crossed edges by rank, the next span's first sample included */
  isoslab_word cells;    /* those that emit triangles */
  isoslab_word rim;      /* with caps: samples next to a cell that is not solid */
  isoslab_word faces[6]; /* with caps, after isoslab_load_faces() */
} isoslab_span;

ISOSLAB_INLINE void isoslab_locate_span(const isoslab_grid *grid, uint32_t index,
                                        isoslab_span *span) {
  uint32_t row = index / grid->row_spans, layer = row / grid->ny;
  span->index = index;
  span->x = (index - row * grid->row_spans) * ISOSLAB_SPAN;
  span->y = row - layer * grid->ny;
  span->z = grid->first + layer;
}

/* An edge keeps its point only if a live cell touches it. */
ISOSLAB_INLINE void isoslab_mask_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                      uint32_t ranks, isoslab_word with_next, isoslab_span *span) {
  isoslab_word touching[8]; /* the cell that lies back from each sample by this step */
  ISOSLAB_UNROLL
  for (uint32_t back = 0; back < 8; back += 2) {
    uint32_t y = span->y - (back >> 1 & 1), z = span->z - (back >> 2); /* may wrap */
    touching[back] = touching[back + 1] = 0;
    if (y < grid->ny - 1 && z >= grid->bottom && z < grid->top) {
      uint64_t at = isoslab_sample_index(grid, span->x, y, z);
      touching[back] = isoslab_window(planes->live, at) & with_next;
      touching[back + 1] =
          touching[back] << 1 | (span->x > 0 ? isoslab_window(planes->live, at - 1) & 1 : 0);
    }
  }
  ISOSLAB_FOR_RANKS(rank, ranks & ~ISOSLAB_WITH_CAPS) {
    isoslab_word touched = 0;
    ISOSLAB_UNROLL
    for (uint32_t back = 0; back < 8; back++)
      touched |= back & isoslab_edge_step(rank) ? 0 : touching[back];
    span->edges[rank] &= touched;
  }
  span->cells &= touching[0];
}

/* Fills in a span whose position is set. False if it surely emits nothing. */
ISOSLAB_INLINE bool isoslab_load_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                      uint32_t ranks, isoslab_span *span) {
  /* At the far faces the missing row repeats the present one. */
  bool has_y = span->y + 1 < grid->ny, has_z = span->z < grid->top;
#if ISOSLAB_ON_GPU
#define ISOSLAB_ROW(at) isoslab_window(planes->inside, at)
  uint64_t at = isoslab_sample_index(grid, span->x, span->y, span->z), row_length = grid->nx,
           slice_length = grid->slice;
#else
#define ISOSLAB_ROW(at) planes->inside[at]
  uint64_t at = span->index, row_length = grid->row_spans, slice_length = row_length * grid->ny;
#endif
  uint64_t up = has_y ? row_length : 0, over = has_z ? slice_length : 0;
  isoslab_word r0 = span->rows[0] = ISOSLAB_ROW(at);
  isoslab_word r1 = span->rows[1] = ISOSLAB_ROW(at + up);
  isoslab_word r2 = span->rows[2] = ISOSLAB_ROW(at + over);
  isoslab_word r3 = span->rows[3] = ISOSLAB_ROW(at + up + over);

  isoslab_word present = isoslab_first_bits(grid->nx - span->x);
  isoslab_word with_next = present >> 1;
  isoslab_word in_y = has_y ? present : 0, in_z = has_z ? present : 0;
  isoslab_word uneven = ((r0 ^ r1) | (r0 ^ r2) | (r0 ^ r3)) & present;
  span->edges[0] = (r0 ^ r0 >> 1) & with_next;
  span->edges[1] = (r0 ^ r1) & present;
  span->edges[2] = (r0 ^ r2) & present;
  if (ranks == ISOSLAB_ALL_RANKS && grid->edge_count == 3)
    in_y = in_z = 0;
  if (ranks >> 3 & 1) {
    span->edges[3] = (r0 ^ r1 >> 1) & with_next & in_y;
    span->edges[4] = (r0 ^ r2 >> 1) & with_next & in_z;
    span->edges[5] = (r0 ^ r3) & in_y & in_z;
    span->edges[6] = (r0 ^ r3 >> 1) & with_next & in_y & in_z;
  }
  isoslab_word own_cells = has_y && span->z < grid->stop ? isoslab_below(ISOSLAB_SPAN) : 0;
  span->cells = (uneven | uneven >> 1 | span->edges[0]) & with_next & own_cells;
  bool is_crossed = (uneven | span->edges[0]) != 0;
  if (grid->is_masked && is_crossed)
    isoslab_mask_span(grid, planes, ranks, with_next, span);
  if (!(ranks & ISOSLAB_WITH_CAPS))
    return is_crossed;
  isoslab_word closed = (grid->caps_below ? ~r0 : r0) & present;
  span->edges[ISOSLAB_CAP_RANK] = span->rim = 0;
  if ((!is_crossed && !closed) || isoslab_is_deep(grid, span->x, span->y, span->z))
    return is_crossed;
  span->edges[ISOSLAB_CAP_RANK] =
      closed & isoslab_open_corners(grid, planes, span->x, span->y, span->z, &span->rim);
  return true;
}

/* Adds to a loaded span's cells those with an open face, which it returns. */
ISOSLAB_INLINE isoslab_word isoslab_load_faces(const isoslab_grid *grid,
                                               const isoslab_planes *planes, uint32_t ranks,
                                               isoslab_span *span) {
  if (!(ranks & ISOSLAB_WITH_CAPS) || span->z >= grid->stop ||
      isoslab_is_deep(grid, span->x, span->y, span->z))
    return 0;
  isoslab_word closed = grid->caps_below ? ~span->rows[0] : span->rows[0];
  isoslab_word open = isoslab_open_faces(grid, planes, span->x, span->y, span->z, span->faces) &
                      (closed | span->cells);
  span->cells |= open;
  return open;
}

/* The points of the span's samples below `bit`. */
ISOSLAB_INLINE uint32_t isoslab_points_below(const isoslab_span *span, uint32_t ranks,
                                             uint32_t bit) {
  uint32_t count = 0;
  ISOSLAB_FOR_RANKS(rank, ranks)
  count += isoslab_popcount(span->edges[rank] & isoslab_below(bit));
  return count;
}

ISOSLAB_INLINE uint32_t isoslab_cell_case(const isoslab_span *span, uint32_t bit) {
  return (uint32_t)((span->rows[0] >> bit & 3) | (span->rows[1] >> bit & 3) << 2 |
                    (span->rows[2] >> bit & 3) << 4 | (span->rows[3] >> bit & 3) << 6);
}

/* The span's points, and above ISOSLAB_POINT_BITS its triangles. */
ISOSLAB_INLINE uint32_t isoslab_count_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                           ISOSLAB_GLOBAL const uint8_t *table, uint32_t ranks,
                                           isoslab_span *span) {
  if (!isoslab_load_span(grid, planes, ranks, span))
    return 0;
  isoslab_word open = isoslab_load_faces(grid, planes, ranks, span);
  uint32_t triangle_count = 0;
  for (isoslab_word cells = span->cells; cells; cells &= cells - 1)
    triangle_count += table[isoslab_cell_case(span, isoslab_lowest_bit(cells))];
  if (open) {
    ISOSLAB_UNROLL
    for (uint32_t face = 0; face < 6; face++)
      for (isoslab_word cells = span->faces[face] & open; cells; cells &= cells - 1)
        triangle_count += table[isoslab_cap_start(
            grid->caps_below, face, isoslab_cell_case(span, isoslab_lowest_bit(cells)))];
  }
  return isoslab_points_below(span, ranks, ISOSLAB_SPAN) | triangle_count << ISOSLAB_POINT_BITS;
}

#define ISOSLAB_POINTS 0
#define ISOSLAB_TRIANGLES 1

ISOSLAB_INLINE uint64_t isoslab_group_offset(const isoslab_grid *grid, const isoslab_planes *planes,
                                             uint32_t kind, uint32_t group) {
  if (kind == ISOSLAB_POINTS)
    return planes->totals[group];
  ISOSLAB_GLOBAL const uint64_t *totals = planes->totals + kind * (grid->group_count + 1);
  return totals[group] - totals[0];
}

ISOSLAB_INLINE uint32_t isoslab_span_prefix(const isoslab_planes *planes, uint32_t kind,
                                            uint32_t index) {
  uint32_t both = planes->prefixes[index];
  return kind == ISOSLAB_POINTS ? both & ISOSLAB_POINT_MASK : both >> ISOSLAB_POINT_BITS;
}

/* The points or triangles of the slab before a span. */
ISOSLAB_INLINE uint64_t isoslab_span_offset(const isoslab_grid *grid, const isoslab_planes *planes,
                                            uint32_t kind, uint32_t index) {
  return isoslab_group_offset(grid, planes, kind, index / ISOSLAB_GROUP_SPANS) +
         isoslab_span_prefix(planes, kind, index);
}

/* The same for the first span of a slice, which counts from the slab's first layer. */
ISOSLAB_INLINE uint64_t isoslab_slice_offset(const isoslab_grid *grid, const isoslab_planes *planes,
                                             uint32_t kind, uint32_t slice) {
  return isoslab_span_offset(grid, planes, kind, slice * grid->ny * grid->row_spans);
}

/* Finds the span that has the slab's point or triangle number `target`. *skip gets how many of
 * the span's own come before that one. */
ISOSLAB_INLINE uint32_t isoslab_find_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                          uint32_t kind, uint64_t target, uint32_t *skip) {
  ISOSLAB_GLOBAL const uint64_t *totals = planes->totals + kind * (grid->group_count + 1);
  uint64_t sought = target + totals[0];
  uint32_t group = 0;
  for (uint32_t length = grid->group_count; length > 1; length -= length / 2)
    group += totals[group + length / 2] <= sought ? length / 2 : 0;
  uint32_t within = (uint32_t)(sought - totals[group]), index = group * ISOSLAB_GROUP_SPANS;
  ISOSLAB_UNROLL
  for (uint32_t step = ISOSLAB_GROUP_SPANS / 2; step > 0; step /= 2)
    index += isoslab_span_prefix(planes, kind, index + step) <= within ? step : 0;
  *skip = within - isoslab_span_prefix(planes, kind, index);
  return index;
}

/* Loads the span that lies at y + 1 (bit 0 of `row`) and z + 1 (bit 1) from another, and returns
 * the id of its first point. */
ISOSLAB_INLINE uint64_t isoslab_load_neighbour(const isoslab_grid *grid,
                                               const isoslab_planes *planes, uint32_t ranks,
                                               const isoslab_span *span, uint32_t row,
                                               isoslab_span *neighbour) {
  neighbour->index = span->index + ((row & 1) + (row >> 1) * grid->ny) * grid->row_spans;
  neighbour->x = span->x;
  neighbour->y = span->y + (row & 1);
  neighbour->z = span->z + (row >> 1);
  isoslab_load_span(grid, planes, ranks, neighbour);
  return isoslab_span_offset(grid, planes, ISOSLAB_POINTS, neighbour->index);
}

/* What a slab adds to a surface. */
typedef struct isoslab_counts {
  uint64_t points;
  uint64_t triangles;
  uint64_t reach; /* its triangles use ids below this, some of them the next slab's */
  uint64_t found_nan;
} isoslab_counts;

ISOSLAB_INLINE isoslab_counts isoslab_sum_up(const isoslab_grid *grid,
                                             const isoslab_planes *planes) {
  isoslab_counts counts;
  counts.points =
      isoslab_slice_offset(grid, planes, ISOSLAB_POINTS, grid->point_stop - grid->first);
  counts.triangles = isoslab_group_offset(grid, planes, ISOSLAB_TRIANGLES, grid->group_count);
  counts.reach = isoslab_group_offset(grid, planes, ISOSLAB_POINTS, grid->group_count);
  counts.found_nan = 0;
  return counts;
}

#endif
