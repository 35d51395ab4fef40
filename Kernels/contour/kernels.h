/* The contour's GPU kernels, for CUDA and OpenCL. Those here emit what the others have counted.
 *
 * A group of work items makes a fixed portion of output elements, so the host may cut the output
 * anywhere. First each item takes a busy span, and notes that span's elements in shared memory.
 * Then each takes an element, so that the work is even and the stores are contiguous. */
#ifndef ISOSLAB_CONTOUR_KERNELS_H
#define ISOSLAB_CONTOUR_KERNELS_H

#include "contour/count_kernels.h"
#include "contour/distances.h"
#include "contour/points.h"
#include "mesh/kernels.h"

#define ISOSLAB_POINT_PORTION 512
#define ISOSLAB_TRIANGLE_PORTION 1024

/* A piece of output: which of the slab's elements, and where each array starts in the buffer. The
 * first array starts at 0; for the others, 0 means that it is not wanted. */
typedef struct isoslab_piece {
  uint64_t first, id_base;
  uint64_t normals, gradients, origins;
  uint32_t count, has_wide_ids;
} isoslab_piece;

#if ISOSLAB_ON_GPU

#define ISOSLAB_EMIT_PARAMETERS                                                                    \
  ISOSLAB_PLANE_PARAMETERS, ISOSLAB_GLOBAL const void *samples,                                    \
      ISOSLAB_GLOBAL const uint8_t *positions, ISOSLAB_GLOBAL const uint8_t *shown,                \
      isoslab_piece piece, ISOSLAB_GLOBAL uint8_t *output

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

/* A group's share of a piece. */
typedef struct portion {
  uint32_t kind;
  uint32_t at, count;                   /* elements, within the piece */
  uint64_t first;                       /* `at` within the slab */
  ISOSLAB_GLOBAL const uint32_t *spans; /* the busy ones, from that of the first element on */
  uint32_t span_count;
} portion;

/* All of the group must call. One item searches for the first span, and shares it in *found. */
ISOSLAB_INLINE portion portion_of(const isoslab_grid *grid, const isoslab_planes *planes,
                                  ISOSLAB_GLOBAL const uint32_t *busy, const isoslab_piece *piece,
                                  uint32_t kind, uint32_t length,
                                  ISOSLAB_IN_SHARED uint32_t *found) {
  portion own;
  own.kind = kind;
  own.at = isoslab_group() * length;
  own.count = piece->count - own.at < length ? piece->count - own.at : length;
  own.first = piece->first + own.at;
  uint32_t skip;
  if (isoslab_lane() == 0)
    *found = busy_spans_before(grid, planes, busy,
                               isoslab_find_span(grid, planes, kind, own.first, &skip));
  isoslab_barrier();
  uint32_t before = *found;
  own.spans = busy + grid->group_count * ISOSLAB_GROUP_WORDS + before;
  own.span_count =
      (uint32_t)isoslab_group_offset(grid, planes, ISOSLAB_BUSY_SPANS, grid->group_count) - before;
  return own;
}

/* Where a span's elements start within a portion: below 0 for its first span, and at most its
 * count.
 */
ISOSLAB_INLINE int32_t start_within(const isoslab_grid *grid, const isoslab_planes *planes,
                                    const portion *own, uint32_t index) {
  int64_t start = (int64_t)(isoslab_span_offset(grid, planes, own->kind, index) - own->first);
  return start < (int64_t)own->count ? (int32_t)start : (int32_t)own->count;
}

/* The piece is of slices, and one group stores an isoslab_slice_start for each. */
ISOSLAB_KERNEL void list_slices(ISOSLAB_EMIT_PARAMETERS) {
  isoslab_planes planes = {inside, live, solid, prefixes, totals};
  for (uint32_t i = isoslab_lane(); i < 2 * piece.count; i += ISOSLAB_GROUP)
    ((ISOSLAB_GLOBAL uint64_t *)output)[i] =
        isoslab_slice_offset(&grid, &planes, i % 2, (uint32_t)piece.first + i / 2);
}

/* ---- Points ---- */

typedef struct point_notes {
  uint32_t edge[ISOSLAB_POINT_PORTION]; /* x, then 3 bits of rank, and 1 for being on the rim */
  uint32_t y[ISOSLAB_POINT_PORTION], z[ISOSLAB_POINT_PORTION];
  uint32_t first_span;
} point_notes;

ISOSLAB_INLINE void note_points(const isoslab_grid *grid, const isoslab_planes *planes,
                                uint32_t ranks, const portion *own,
                                ISOSLAB_IN_SHARED point_notes *notes) {
  for (uint32_t i = isoslab_lane(); i < own->span_count; i += ISOSLAB_GROUP) {
    int32_t at = start_within(grid, planes, own, own->spans[i]);
    if (at == (int32_t)own->count)
      return;
    isoslab_span span;
    isoslab_locate_span(grid, own->spans[i], &span);
    isoslab_load_span(grid, planes, ranks, &span);
    isoslab_word starts = 0;
    ISOSLAB_FOR_RANKS(rank, ranks)
    starts |= span.edges[rank] & isoslab_below(ISOSLAB_SPAN);
    for (; starts; starts &= starts - 1) {
      uint32_t bit = isoslab_lowest_bit(starts);
      uint32_t edge = (span.x + bit) << 4 | (ranks & ISOSLAB_WITH_CAPS ? span.rim >> bit & 1 : 0);
      ISOSLAB_FOR_RANKS(rank, ranks) {
        if (span.edges[rank] >> bit & 1 && (uint32_t)at++ < own->count) {
          notes->edge[at - 1] = edge | rank << 1;
          notes->y[at - 1] = span.y;
          notes->z[at - 1] = span.z;
        }
      }
    }
  }
}

#define ISOSLAB_NOTE_POINTS(ranks) note_points(&grid, &planes, ranks, &own, &notes)
#define ISOSLAB_WANTED(type, offset) ((offset) ? (ISOSLAB_GLOBAL type *)(output + (offset)) : 0)
#define ISOSLAB_DEFINE_EMIT_POINTS(name, real, is_plain)                                           \
  ISOSLAB_KERNEL void name(ISOSLAB_EMIT_PARAMETERS, isoslab_frame_##real frame) {                  \
    ISOSLAB_SHARED point_notes notes;                                                              \
    isoslab_planes planes = {inside, live, solid, prefixes, totals};                               \
    portion own = portion_of(&grid, &planes, busy, &piece, ISOSLAB_POINTS, ISOSLAB_POINT_PORTION,  \
                             &notes.first_span);                                                   \
    ISOSLAB_BY_RANKS_IF(!(is_plain) && grid.is_capped, ISOSLAB_NOTE_POINTS);                       \
    isoslab_barrier();                                                                             \
    isoslab_field field = field_of(&grid, samples, positions, shown, table);                       \
    isoslab_point_outputs outputs = {output, ISOSLAB_WANTED(float, piece.normals),                 \
                                     ISOSLAB_WANTED(float, piece.gradients),                       \
                                     ISOSLAB_WANTED(isoslab_origin, piece.origins)};               \
    _Pragma("unroll 1") for (uint32_t i = isoslab_lane(); i < own.count; i += ISOSLAB_GROUP) {     \
      uint32_t edge = notes.edge[i], x = edge >> 4, y = notes.y[i], z = notes.z[i];                \
      uint32_t gaps = !(is_plain) && edge & 1 ? isoslab_gaps_around(&grid, &planes, x, y, z) : 0;  \
      isoslab_emit_point_##real(&grid, &frame, &field, is_plain, x, y, z, edge >> 1 & 7, gaps,     \
                                &outputs, own.at + i);                                             \
    }                                                                                              \
  }
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_float, float, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_float, float, false)
#if ISOSLAB_HAS_DOUBLE
ISOSLAB_DEFINE_EMIT_POINTS(emit_plain_points_double, double, true)
ISOSLAB_DEFINE_EMIT_POINTS(emit_any_points_double, double, false)
#endif

/* ---- Triangles ---- */

/* Of the spans that the work items hold, with four rows of points around each. */
typedef struct triangle_notes {
  uint64_t first_ids[4 * ISOSLAB_GROUP], first_cells[ISOSLAB_GROUP];
  /* Where the table has the codes, then 1 bit for mirroring, 5 for the cell and 7 for the item. */
  uint32_t triangles[ISOSLAB_TRIANGLE_PORTION];
  uint32_t end; /* of the triangles noted so far */
  uint32_t first_span;
} triangle_notes;

/* Each item's crossed edges, by row and rank. An odd stride spreads them over the memory's banks.
 */
#define ISOSLAB_ROW_EDGES(ranks)                                                                   \
  ((ranks) == ISOSLAB_CUBE_RANKS ? 3 : (ranks) == ISOSLAB_ALL_RANKS ? 8 : 7)
#define ISOSLAB_EDGE_STRIDE(ranks) (4 * ISOSLAB_ROW_EDGES(ranks) + 1)

ISOSLAB_INLINE int32_t note_some(const portion *own, ISOSLAB_IN_SHARED triangle_notes *notes,
                                 int32_t at, uint32_t cell, uint32_t codes, uint32_t count) {
  _Pragma("unroll 1") for (; count > 0; count--, codes += 3, at++) if ((uint32_t)at < own->count)
      notes->triangles[at] = codes << 13 | cell;
  return at;
}

ISOSLAB_INLINE void note_triangles(const isoslab_grid *grid, const isoslab_planes *planes,
                                   const isoslab_field *field, uint32_t ranks, const portion *own,
                                   uint64_t id_base, uint32_t index, int32_t at,
                                   ISOSLAB_IN_SHARED triangle_notes *notes,
                                   ISOSLAB_IN_SHARED isoslab_word *edges) {
  const uint32_t lane = isoslab_lane();
  isoslab_span place, span;
  isoslab_locate_span(grid, index, &place);
  ISOSLAB_UNROLL
  for (uint32_t row = 4; row-- > 0;) { /* its own row comes last, and stays in `span` */
    notes->first_ids[4 * lane + row] =
        id_base + isoslab_load_neighbour(grid, planes, ranks, &place, row, &span);
    ISOSLAB_FOR_RANKS(rank, ranks)
    edges[lane * ISOSLAB_EDGE_STRIDE(ranks) + row * ISOSLAB_ROW_EDGES(ranks) + rank] =
        span.edges[rank];
  }
  notes->first_cells[lane] = isoslab_cell_index(grid, span.x, span.y, span.z);
  isoslab_word open = isoslab_load_faces(grid, planes, ranks, &span);
  for (isoslab_word cells = span.cells; cells; cells &= cells - 1) {
    uint32_t bit = isoslab_lowest_bit(cells), inside = isoslab_cell_case(&span, bit);
    uint32_t cell = (uint32_t)isoslab_is_mirrored(grid, field, span.x + bit, span.y, span.z) << 12 |
                    bit << 7 | lane;
    at = note_some(own, notes, at, cell, isoslab_case_start(inside), field->table[inside]);
    if (!(open >> bit & 1))
      continue;
    ISOSLAB_UNROLL
    for (uint32_t face = 0; face < 6; face++) {
      uint32_t cap = isoslab_cap_start(grid->caps_below, face, inside);
      if (span.faces[face] >> bit & 1)
        at = note_some(own, notes, at, cell, cap + 1, field->table[cap]);
    }
  }
}

/* Stores id number `at` of a portion, and with a triangle's first its cell. */
ISOSLAB_INLINE void emit_id(ISOSLAB_GLOBAL const uint8_t *table, uint32_t ranks,
                            const isoslab_piece *piece, const portion *own,
                            ISOSLAB_IN_SHARED const triangle_notes *notes,
                            ISOSLAB_IN_SHARED const isoslab_word *edges, uint32_t at,
                            ISOSLAB_GLOBAL uint8_t *output) {
  uint32_t note = notes->triangles[at / 3], corner = at % 3, lane = note & 127,
           bit = note >> 7 & 31;
  uint32_t code = table[(note >> 13) + (note >> 12 & 1 ? 2 - corner : corner)], row = code >> 4;
  isoslab_word below = isoslab_below(bit + (code >> 3 & 1)), through = 2 * below + 1;
  edges += lane * ISOSLAB_EDGE_STRIDE(ranks) + row * ISOSLAB_ROW_EDGES(ranks);
  uint32_t before = 0;
  ISOSLAB_FOR_RANKS(rank, ranks)
  before += isoslab_popcount(edges[rank] & (rank < (code & 7) ? through : below));
  isoslab_store_id(output, piece->has_wide_ids, 3 * own->at + at,
                   notes->first_ids[4 * lane + row] + before);
  if (piece->origins && corner == 0) {
    uint64_t cell = notes->first_cells[lane] + bit;
    uint32_t codes = note >> 13;
    ((ISOSLAB_GLOBAL uint64_t *)(output + piece->origins))[own->at + at / 3] =
        ranks & ISOSLAB_WITH_CAPS && codes >= ISOSLAB_CAP_TABLE_START
            ? isoslab_cap_origin(cell, (codes - ISOSLAB_CAP_TABLE_START) / (16 * 16) % 6)
            : cell;
  }
}

/* In rounds, each with as many spans as the group has items. */
ISOSLAB_INLINE void emit_triangles(ISOSLAB_EMIT_PARAMETERS, uint32_t ranks,
                                   ISOSLAB_IN_SHARED triangle_notes *notes,
                                   ISOSLAB_IN_SHARED isoslab_word *edges) {
  isoslab_planes planes = {inside, live, solid, prefixes, totals};
  isoslab_field field = field_of(&grid, samples, positions, shown, table);
  portion own = portion_of(&grid, &planes, busy, &piece, ISOSLAB_TRIANGLES,
                           ISOSLAB_TRIANGLE_PORTION, &notes->first_span);
  for (uint32_t done = 0, i = isoslab_lane(); done < own.count; i += ISOSLAB_GROUP) {
    int32_t end = (int32_t)own.count;
    if (i < own.span_count) {
      int32_t start = start_within(&grid, &planes, &own, own.spans[i]);
      end = start_within(&grid, &planes, &own, own.spans[i] + 1);
      if (start < end)
        note_triangles(&grid, &planes, &field, ranks, &own, piece.id_base, own.spans[i], start,
                       notes, edges);
    }
    if (isoslab_lane() == ISOSLAB_GROUP - 1)
      notes->end = (uint32_t)end;
    isoslab_barrier();
    uint32_t noted = notes->end;
    for (uint32_t at = 3 * done + isoslab_lane(); at < 3 * noted; at += ISOSLAB_GROUP)
      emit_id(table, ranks, &piece, &own, notes, edges, at, output);
    done = noted;
    isoslab_barrier();
  }
}

#define ISOSLAB_DEFINE_EMIT_TRIANGLES(name, ranks)                                                 \
  ISOSLAB_KERNEL void name(ISOSLAB_EMIT_PARAMETERS) {                                              \
    ISOSLAB_SHARED triangle_notes notes;                                                           \
    ISOSLAB_SHARED isoslab_word edges[ISOSLAB_GROUP * ISOSLAB_EDGE_STRIDE(ranks)];                 \
    emit_triangles(grid, inside, live, solid, prefixes, totals, busy, table, samples, positions,   \
                   shown, piece, output, ranks, &notes, edges);                                    \
  }
ISOSLAB_DEFINE_EMIT_TRIANGLES(emit_cube_triangles, ISOSLAB_CUBE_RANKS)
ISOSLAB_DEFINE_EMIT_TRIANGLES(emit_tetrahedron_triangles, ISOSLAB_TETRAHEDRON_RANKS)
ISOSLAB_DEFINE_EMIT_TRIANGLES(emit_capped_triangles, ISOSLAB_ALL_RANKS)

#endif
#endif
