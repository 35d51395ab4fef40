/* The contour's GPU kernels, for CUDA and OpenCL: classify, count, scan, emit.
 *
 * Emitting gives each output element a work item of its own, which searches the offsets for its
 * span. So work is even, stores are contiguous, and the host may cut the output anywhere. */
#ifndef ISOSLAB_CONTOUR_KERNELS_H
#define ISOSLAB_CONTOUR_KERNELS_H

#include "contour/points.h"
#include "contour/spans.h"
#include "runtime/scan_kernels.h"

/* A work item of `classify` takes this many runs of samples, each 32 bytes and at least 8 samples.
 */
#define ISOSLAB_CLASSIFY_RUNS 4
#define ISOSLAB_RUN_LENGTH(sample_size) ((sample_size) < 4 ? 32 / (sample_size) : 8)

/* The table's buffer ends with two isoslab_counts: the result, and one that collects found_nan. */
#define ISOSLAB_COUNTS_OFFSET ISOSLAB_TABLE_SIZE

/* A piece of output: which of the slab's elements, and where each array starts in the buffer. The
 * first array starts at 0; for the others, 0 means that it is not wanted. */
typedef struct isoslab_piece {
  uint64_t first, id_base;
  uint64_t normals, gradients, origins;
  uint32_t count, has_wide_ids;
} isoslab_piece;

#if ISOSLAB_ON_GPU

#define ISOSLAB_DEFINE_CLASSIFY(code, T)                                                           \
  ISOSLAB_INLINE bool classify_##T(ISOSLAB_GLOBAL const void *samples, uint64_t count,             \
                                   uint64_t threshold, ISOSLAB_GLOBAL void *plane) {               \
    const uint32_t length = ISOSLAB_RUN_LENGTH(sizeof(T));                                         \
    T limit = isoslab_threshold_##T(threshold);                                                    \
    bool found_nan = false;                                                                        \
    ISOSLAB_UNROLL                                                                                 \
    for (uint32_t turn = 0; turn < ISOSLAB_CLASSIFY_RUNS; turn++) {                                \
      uint64_t run = ((uint64_t)isoslab_group() * ISOSLAB_CLASSIFY_RUNS + turn) * ISOSLAB_GROUP +  \
                     isoslab_lane();                                                               \
      uint32_t bits = 0;                                                                           \
      if ((run + 1) * length <= count) {                                                           \
        union {                                                                                    \
          uint4 wide[ISOSLAB_RUN_LENGTH(sizeof(T)) * sizeof(T) / 16];                              \
          T each[ISOSLAB_RUN_LENGTH(sizeof(T))];                                                   \
        } loaded;                                                                                  \
        ISOSLAB_UNROLL                                                                             \
        for (uint32_t i = 0; i < sizeof loaded / 16; i++)                                          \
          loaded.wide[i] = ISOSLAB_AT(uint4, samples, run * (sizeof loaded / 16) + i);             \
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

/* The slab is one flat array here, so every load is aligned whatever the row length. */
ISOSLAB_KERNEL void classify(ISOSLAB_GLOBAL const void *__restrict__ samples, uint64_t count,
                             uint32_t type, uint64_t threshold,
                             ISOSLAB_GLOBAL void *__restrict__ plane,
                             ISOSLAB_GLOBAL uint8_t *table) {
  bool found_nan = false;
#define ISOSLAB_CLASSIFY_CASE(code, T)                                                             \
  case code: found_nan = classify_##T(samples, count, threshold, plane); break;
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

#define ISOSLAB_PLANE_PARAMETERS                                                                   \
  isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *inside,                                    \
      ISOSLAB_GLOBAL const isoslab_word *live, ISOSLAB_GLOBAL const isoslab_word *solid,           \
      ISOSLAB_GLOBAL uint32_t *prefixes, ISOSLAB_GLOBAL uint64_t *totals,                          \
      ISOSLAB_GLOBAL uint8_t *table

/* Evaluates call(ranks) with a constant set of ranks. Caps have kernels of their own, so that they
 * cost other jobs no registers. */
#define ISOSLAB_BY_RANKS_IF(is_capped, call)                                                       \
  ((is_capped)            ? call(ISOSLAB_ALL_RANKS)                                                \
   : grid.edge_count == 3 ? call(ISOSLAB_CUBE_RANKS)                                               \
                          : call(ISOSLAB_TETRAHEDRON_RANKS))

ISOSLAB_INLINE void count_group(ISOSLAB_PLANE_PARAMETERS, bool is_capped,
                                ISOSLAB_IN_SHARED uint32_t *shared) {
  isoslab_planes planes = {inside, live, solid, 0, 0};
  uint32_t index = (uint32_t)isoslab_item(), own = 0;
  if (index < grid.span_count) {
    isoslab_span span;
    isoslab_locate_span(&grid, index, &span);
#define ISOSLAB_COUNT_SPAN(ranks) isoslab_count_span(&grid, &planes, table, ranks, &span)
    own = ISOSLAB_BY_RANKS_IF(is_capped, ISOSLAB_COUNT_SPAN);
  }
  uint32_t through = isoslab_group_sum_uint32_t(shared, own);
  prefixes[index] = through - own;
  if (isoslab_lane() == ISOSLAB_GROUP - 1) {
    totals[isoslab_group()] = through & ISOSLAB_POINT_MASK;
    totals[grid.group_count + 1 + isoslab_group()] = through >> ISOSLAB_POINT_BITS;
  }
  if (index == 0)
    totals[grid.group_count] = totals[2 * grid.group_count + 1] = 0;
}

#define ISOSLAB_DEFINE_COUNT(name, is_capped)                                                      \
  ISOSLAB_KERNEL void name(ISOSLAB_PLANE_PARAMETERS) {                                             \
    ISOSLAB_SHARED uint32_t shared[2 * ISOSLAB_GROUP];                                             \
    count_group(grid, inside, live, solid, prefixes, totals, table, is_capped, shared);            \
  }
ISOSLAB_DEFINE_COUNT(count_spans, false)
ISOSLAB_DEFINE_COUNT(count_capped_spans, true)

#define ISOSLAB_EMIT_PARAMETERS                                                                    \
  ISOSLAB_PLANE_PARAMETERS, ISOSLAB_GLOBAL const void *samples,                                    \
      ISOSLAB_GLOBAL const uint8_t *positions, ISOSLAB_GLOBAL const uint8_t *shown,                \
      isoslab_piece piece, ISOSLAB_GLOBAL uint8_t *output

ISOSLAB_KERNEL void sum_up(ISOSLAB_PLANE_PARAMETERS) {
  isoslab_planes planes = {inside, live, solid, prefixes, totals};
  if (isoslab_item() > 0)
    return;
  isoslab_counts counts = isoslab_sum_up(&grid, &planes);
  counts.found_nan = counts_after(table)[1].found_nan;
  counts_after(table)[0] = counts;
}

/* A rectilinear grid's three axes follow each other in one buffer. */
ISOSLAB_INLINE isoslab_field field_of(const isoslab_grid *grid, ISOSLAB_GLOBAL const void *samples,
                                      ISOSLAB_GLOBAL const uint8_t *positions,
                                      ISOSLAB_GLOBAL const uint8_t *shown,
                                      ISOSLAB_GLOBAL const uint8_t *table) {
  uint32_t size = grid->layout != ISOSLAB_LAYOUT_RECTILINEAR   ? 0
                  : grid->position_type == ISOSLAB_TYPE_DOUBLE ? 8
                                                               : 4;
  isoslab_field field = {
      samples,
      {positions, positions + grid->nx * size, positions + (grid->nx + grid->ny) * size},
      shown,
      table};
  return field;
}

/* Finds the slab's point number `target`: returns its rank, and leaves its sample in the span,
 * with that sample's own bit as the rim. */
ISOSLAB_INLINE uint32_t find_point(const isoslab_grid *grid, const isoslab_planes *planes,
                                   uint32_t ranks, uint64_t target, isoslab_span *span) {
  uint32_t skip, bit = 0;
  isoslab_locate_span(grid, isoslab_find_span(grid, planes, ISOSLAB_POINTS, target, &skip), span);
  isoslab_load_span(grid, planes, ranks, span);
  ISOSLAB_UNROLL
  for (uint32_t step = 16; step > 0; step /= 2)
    bit += isoslab_points_below(span, ranks, bit + step) <= skip ? step : 0;
  uint32_t found = isoslab_ranks_at(span, ranks, bit);
  for (skip -= isoslab_points_below(span, ranks, bit); skip > 0; skip--)
    found &= found - 1;
  span->x += bit;
  span->rim = ranks & ISOSLAB_WITH_CAPS ? span->rim >> bit & 1 : 0;
  return isoslab_lowest_bit(found);
}

#define ISOSLAB_FIND_POINT(ranks) find_point(&grid, &planes, ranks, piece.first + index, &span)
#define ISOSLAB_WANTED(type, offset) ((offset) ? (ISOSLAB_GLOBAL type *)(output + (offset)) : 0)
#define ISOSLAB_DEFINE_EMIT_POINTS(name, real, is_plain)                                           \
  ISOSLAB_KERNEL void name(ISOSLAB_EMIT_PARAMETERS, isoslab_frame_##real frame) {                  \
    uint32_t index = (uint32_t)isoslab_item();                                                     \
    if (index >= piece.count)                                                                      \
      return;                                                                                      \
    isoslab_planes planes = {inside, live, solid, prefixes, totals};                               \
    isoslab_field field = field_of(&grid, samples, positions, shown, table);                       \
    isoslab_point_outputs outputs = {output, ISOSLAB_WANTED(float, piece.normals),                 \
                                     ISOSLAB_WANTED(float, piece.gradients),                       \
                                     ISOSLAB_WANTED(isoslab_origin, piece.origins)};               \
    isoslab_span span;                                                                             \
    uint32_t rank = ISOSLAB_BY_RANKS_IF(!(is_plain) && grid.is_capped, ISOSLAB_FIND_POINT);        \
    uint32_t gaps = span.rim ? isoslab_gaps_around(&grid, &planes, span.x, span.y, span.z) : 0;    \
    isoslab_emit_point_##real(&grid, &frame, &field, is_plain, span.x, span.y, span.z, rank, gaps, \
                              &outputs, index);                                                    \
  }
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_float, float, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_float, float, false)
#if ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_double, double, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_double, double, false)
#endif

/* Where the table has the codes of triangle number *skip of a cell. If the cell has fewer, 0, and
 * *skip is less by their number. */
ISOSLAB_INLINE uint32_t find_codes(const isoslab_grid *grid, ISOSLAB_GLOBAL const uint8_t *table,
                                   const isoslab_span *span, uint32_t bit, bool is_open,
                                   uint32_t *skip) {
  uint32_t inside = isoslab_cell_case(span, bit);
  if (*skip < table[inside])
    return isoslab_case_start(inside) + 3 * *skip;
  *skip -= table[inside];
  ISOSLAB_UNROLL
  for (uint32_t face = 0; face < 6; face++) {
    if (!is_open || !(span->faces[face] >> bit & 1))
      continue;
    uint32_t cap = isoslab_cap_start(grid->caps_below, face, inside);
    if (*skip < table[cap])
      return cap + 1 + 3 * *skip;
    *skip -= table[cap];
  }
  return 0;
}

ISOSLAB_INLINE void emit_triangle(const isoslab_grid *grid, const isoslab_planes *planes,
                                  const isoslab_field *field, uint32_t ranks,
                                  const isoslab_piece *piece, ISOSLAB_GLOBAL uint8_t *output) {
  uint32_t index = (uint32_t)isoslab_item(), skip, bit = 0, codes = 0;
  uint32_t span_index =
      isoslab_find_span(grid, planes, ISOSLAB_TRIANGLES, piece->first + index, &skip);
  isoslab_span span, neighbour;
  isoslab_locate_span(grid, span_index, &span);
  isoslab_load_span(grid, planes, ranks, &span);
  isoslab_word open = isoslab_load_faces(grid, planes, ranks, &span);
  for (isoslab_word cells = span.cells; !codes; cells &= cells - 1) {
    bit = isoslab_lowest_bit(cells);
    codes = find_codes(grid, field->table, &span, bit, open >> bit & 1, &skip);
  }
  bool is_mirrored = isoslab_is_mirrored(grid, field, span.x + bit, span.y, span.z);
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t code = field->table[codes + (is_mirrored ? 2 - i : i)];
    uint32_t at = bit + (code >> 3 & 1);
    uint64_t id = isoslab_load_neighbour(grid, planes, ranks, &span, code >> 4, &neighbour);
    id += isoslab_points_below(&neighbour, ranks, at) +
          isoslab_popcount(isoslab_ranks_at(&neighbour, ranks, at) & isoslab_below(code & 7));
    isoslab_store_id(output, piece->has_wide_ids, 3 * index + i, piece->id_base + id);
  }
  if (piece->origins)
    ((ISOSLAB_GLOBAL uint64_t *)(output + piece->origins))[index] =
        isoslab_cell_index(grid, span.x + bit, span.y, span.z);
}

#define ISOSLAB_EMIT_TRIANGLE(ranks) emit_triangle(&grid, &planes, &field, ranks, &piece, output)
#define ISOSLAB_DEFINE_EMIT_TRIANGLES(name, is_capped)                                             \
  ISOSLAB_KERNEL void name(ISOSLAB_EMIT_PARAMETERS) {                                              \
    if (isoslab_item() >= piece.count)                                                             \
      return;                                                                                      \
    isoslab_planes planes = {inside, live, solid, prefixes, totals};                               \
    isoslab_field field = field_of(&grid, samples, positions, shown, table);                       \
    ISOSLAB_BY_RANKS_IF(is_capped, ISOSLAB_EMIT_TRIANGLE);                                         \
  }
ISOSLAB_DEFINE_EMIT_TRIANGLES(emit_triangles, false)
ISOSLAB_DEFINE_EMIT_TRIANGLES(emit_capped_triangles, true)

#endif
#endif
