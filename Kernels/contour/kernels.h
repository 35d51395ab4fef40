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
  uint32_t count, has_wide_ids;
  uint32_t normals, gradients, origins, unused;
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

ISOSLAB_KERNEL void find_live_cells(isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *numbers,
                                    ISOSLAB_GLOBAL const isoslab_word *owned,
                                    ISOSLAB_GLOBAL isoslab_word *live) {
  uint64_t index = isoslab_item();
  if (index < ISOSLAB_PLANE_SIZE(grid.sample_count) / sizeof *live)
    live[index] = isoslab_live_word(&grid, numbers, owned, index);
}

ISOSLAB_KERNEL void count_spans(isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *inside,
                                ISOSLAB_GLOBAL const isoslab_word *live,
                                ISOSLAB_GLOBAL uint32_t *prefixes, ISOSLAB_GLOBAL uint64_t *totals,
                                ISOSLAB_GLOBAL const uint8_t *table) {
  ISOSLAB_SHARED uint32_t shared[2 * ISOSLAB_GROUP];
  isoslab_planes planes = {inside, live, 0, 0};
  uint32_t index = (uint32_t)isoslab_item(), own = 0;
  if (index < grid.span_count) {
    isoslab_span span;
    isoslab_locate_span(&grid, index, &span);
    own = grid.edge_count == 3 ? isoslab_count_span(&grid, &planes, table, 3, &span)
                               : isoslab_count_span(&grid, &planes, table, 7, &span);
  }
  uint32_t through = isoslab_group_sum_uint32_t(shared, own);
  prefixes[index] = through - own;
  if (isoslab_lane() == ISOSLAB_GROUP - 1) {
    totals[isoslab_group()] = through & 0xffff;
    totals[grid.group_count + 1 + isoslab_group()] = through >> 16;
  }
  if (index == 0)
    totals[grid.group_count] = totals[2 * grid.group_count + 1] = 0;
}

#define ISOSLAB_PLANE_PARAMETERS                                                                   \
  isoslab_grid grid, ISOSLAB_GLOBAL const isoslab_word *inside,                                    \
      ISOSLAB_GLOBAL const isoslab_word *live, ISOSLAB_GLOBAL const uint32_t *prefixes,            \
      ISOSLAB_GLOBAL const uint64_t *totals, ISOSLAB_GLOBAL uint8_t *table
#define ISOSLAB_EMIT_PARAMETERS                                                                    \
  ISOSLAB_PLANE_PARAMETERS, ISOSLAB_GLOBAL const void *samples,                                    \
      ISOSLAB_GLOBAL const uint8_t *positions, ISOSLAB_GLOBAL const uint8_t *shown,                \
      isoslab_piece piece, ISOSLAB_GLOBAL uint8_t *output

ISOSLAB_KERNEL void sum_up(ISOSLAB_PLANE_PARAMETERS) {
  isoslab_planes planes = {inside, live, prefixes, totals};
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

/* Finds the slab's point number `target`: returns its rank, and leaves its sample in the span. */
ISOSLAB_INLINE uint32_t find_point(const isoslab_grid *grid, const isoslab_planes *planes,
                                   uint32_t edge_count, uint64_t target, isoslab_span *span) {
  uint32_t skip, bit = 0;
  isoslab_locate_span(grid, isoslab_find_span(grid, planes, ISOSLAB_POINTS, target, &skip), span);
  isoslab_load_span(grid, planes, edge_count, span);
  ISOSLAB_UNROLL
  for (uint32_t step = 16; step > 0; step /= 2)
    bit += isoslab_points_below(span, edge_count, bit + step) <= skip ? step : 0;
  uint32_t ranks = isoslab_ranks_at(span, edge_count, bit);
  for (skip -= isoslab_points_below(span, edge_count, bit); skip > 0; skip--)
    ranks &= ranks - 1;
  span->x += bit;
  return isoslab_lowest_bit(ranks);
}

#define ISOSLAB_WANTED(type, offset) ((offset) ? (ISOSLAB_GLOBAL type *)(output + (offset)) : 0)
#define ISOSLAB_DEFINE_EMIT_POINTS(name, real, is_plain)                                           \
  ISOSLAB_KERNEL void name(ISOSLAB_EMIT_PARAMETERS, isoslab_frame_##real frame) {                  \
    uint32_t index = (uint32_t)isoslab_item();                                                     \
    if (index >= piece.count)                                                                      \
      return;                                                                                      \
    isoslab_planes planes = {inside, live, prefixes, totals};                                      \
    isoslab_field field = field_of(&grid, samples, positions, shown, table);                       \
    isoslab_point_outputs outputs = {output, ISOSLAB_WANTED(float, piece.normals),                 \
                                     ISOSLAB_WANTED(float, piece.gradients),                       \
                                     ISOSLAB_WANTED(isoslab_origin, piece.origins)};               \
    isoslab_span span;                                                                             \
    uint32_t rank = grid.edge_count == 3                                                           \
                        ? find_point(&grid, &planes, 3, piece.first + index, &span)                \
                        : find_point(&grid, &planes, 7, piece.first + index, &span);               \
    isoslab_emit_point_##real(&grid, &frame, &field, is_plain, span.x, span.y, span.z, rank,       \
                              &outputs, index);                                                    \
  }
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_float, float, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_float, float, false)
#if ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_double, double, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_double, double, false)
#endif

ISOSLAB_INLINE void emit_triangle(const isoslab_grid *grid, const isoslab_planes *planes,
                                  const isoslab_field *field, uint32_t edge_count,
                                  const isoslab_piece *piece, ISOSLAB_GLOBAL uint8_t *output) {
  uint32_t index = (uint32_t)isoslab_item(), skip, bit, inside;
  uint32_t span_index =
      isoslab_find_span(grid, planes, ISOSLAB_TRIANGLES, piece->first + index, &skip);
  isoslab_span span, neighbour;
  isoslab_locate_span(grid, span_index, &span);
  isoslab_load_span(grid, planes, edge_count, &span);
  for (isoslab_word cells = span.cells;; cells &= cells - 1) {
    bit = isoslab_lowest_bit(cells);
    inside = isoslab_cell_case(&span, bit);
    if (skip < field->table[inside])
      break;
    skip -= field->table[inside];
  }
  bool is_mirrored = isoslab_is_mirrored(grid, field, span.x + bit, span.y, span.z);
  ISOSLAB_UNROLL
  for (uint32_t i = 0; i < 3; i++) {
    uint32_t code = field->table[isoslab_case_start(inside) + 3 * skip + (is_mirrored ? 2 - i : i)];
    uint32_t at = bit + (code >> 3 & 1);
    uint64_t id = isoslab_load_neighbour(grid, planes, edge_count, &span, code >> 4, &neighbour);
    id += isoslab_points_below(&neighbour, edge_count, at) +
          isoslab_popcount(isoslab_ranks_at(&neighbour, edge_count, at) & isoslab_below(code & 7));
    isoslab_store_id(output, piece->has_wide_ids, 3 * index + i, piece->id_base + id);
  }
  if (piece->origins)
    ((ISOSLAB_GLOBAL uint64_t *)(output + piece->origins))[index] =
        isoslab_cell_index(grid, span.x + bit, span.y, span.z);
}

ISOSLAB_KERNEL void emit_triangles(ISOSLAB_EMIT_PARAMETERS) {
  if (isoslab_item() >= piece.count)
    return;
  isoslab_planes planes = {inside, live, prefixes, totals};
  isoslab_field field = field_of(&grid, samples, positions, shown, table);
  if (grid.edge_count == 3)
    emit_triangle(&grid, &planes, &field, 3, &piece, output);
  else
    emit_triangle(&grid, &planes, &field, 7, &piece, output);
}

#endif
#endif
