/* Emits triangles on the CPU, cell by cell along each span. */
#include "contour/cpu_walk.h"

/* The ids of all edges of one cell, by code. */
ISOSLAB_INLINE void number_edges(const isoslab_span *rows, const uint64_t *row_ids, uint32_t ranks,
                                 uint32_t bit, uint64_t *ids) {
  ISOSLAB_UNROLL
  for (uint32_t row = 0; row < 4; row++) {
    uint64_t id = row_ids[row] + isoslab_points_below(&rows[row], ranks, bit);
    ISOSLAB_UNROLL
    for (uint32_t corner = 2 * row; corner < 2 * row + 2; corner++) {
      ISOSLAB_FOR_RANKS(rank, ranks) {
        if (!(corner & isoslab_edge_step(rank))) /* the others leave the cell */
          ids[8 * corner + rank] = id;
        id += rows[row].edges[rank] >> (bit + (corner & 1)) & 1;
      }
    }
  }
}

enum { TRIANGLE_ROOM = ISOSLAB_EMIT_GRAIN + ISOSLAB_MAX_CAPPED_TRIANGLES * (2 * ISOSLAB_SPAN + 1) };

typedef struct triangle_list {
  uint64_t ids[3 * TRIANGLE_ROOM]; /* or half of that, of 32-bit ids */
  uint64_t cells[TRIANGLE_ROOM];
} triangle_list;

/* Where one of the run's triangles goes. */
ISOSLAB_INLINE void *output_of(const isoslab_cpu_task *task, uint64_t triangle) {
  return isoslab_column_at(task->job->builder, ISOSLAB_COLUMN_TRIANGLES,
                           task->run->at + (triangle - task->run->first));
}

/* Lists the caps of a cell from triangle `listed` on, and returns where they end. `ids` go by code,
 * or by 8 * rank + corner. */
ISOSLAB_INLINE uint32_t list_caps(const isoslab_cpu_task *task, const isoslab_span *span,
                                  uint32_t bit, const uint64_t *ids, bool is_by_rank, bool is_wide,
                                  void *list, uint32_t listed) {
  uint32_t inside = isoslab_cell_case(span, bit);
  uint32_t faces = 0;
  ISOSLAB_UNROLL
  for (uint32_t face = 0; face < 6; face++)
    faces |= (uint32_t)(span->faces[face] >> bit & 1) << face;
  for (; faces; faces &= faces - 1) {
    const uint8_t *cap = task->field.table + isoslab_cap_start(task->pass->grid.caps_below,
                                                               isoslab_lowest_bit(faces), inside);
    for (uint32_t i = 0; i < 3u * cap[0]; i++)
      isoslab_store_id(list, is_wide, 3 * (size_t)listed + i,
                       ids[is_by_rank ? cap[1 + i] % 8 * 8 + cap[1 + i] / 8 : cap[1 + i]]);
    listed += cap[0];
  }
  return listed;
}

/* Gives the triangles that list_caps() makes their origins. */
ISOSLAB_INLINE void note_cap_origins(const isoslab_cpu_task *task, const isoslab_span *span,
                                     uint32_t bit, uint64_t cell, uint64_t *origins) {
  const uint32_t inside = isoslab_cell_case(span, bit), caps_below = task->pass->grid.caps_below;
  for (uint32_t face = 0; face < 6; face++) {
    const uint32_t count = task->field.table[isoslab_cap_start(caps_below, face, inside)];
    for (uint32_t i = 0; i < count && span->faces[face] >> bit & 1; i++)
      *origins++ = isoslab_cap_origin(cell, face);
  }
}

/* Lists whole spans' triangles from the one that has triangle `first`, and returns its index. */
ISOSLAB_INLINE uint32_t list_triangles(const isoslab_cpu_task *task, uint32_t ranks, bool is_wide,
                                       bool with_cells, uint64_t first, uint32_t count,
                                       triangle_list *list) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  const uint64_t id_base = task->run->id_base;
  const void *output = output_of(task, first);
  isoslab_walk walk = isoslab_start_walk(&grid, &planes, ISOSLAB_TRIANGLES, first, count);
  uint32_t listed = 0;
  uint64_t row_ids[4], ids[64] = {0};
  isoslab_span span, rows[4] = {{0}};
  while (walk.spans || isoslab_next_group(&grid, &planes, &walk)) {
    isoslab_next_span(&grid, &walk, &span);
    ISOSLAB_UNROLL
    for (uint32_t row = 0; row < 4; row++)
      row_ids[row] =
          id_base + isoslab_load_neighbour(&grid, &planes, ranks, &span, row, &rows[row]);
    isoslab_word open = isoslab_load_faces(&grid, &planes, ranks, &rows[0]);
    uint64_t first_cell = isoslab_cell_index(&grid, span.x, span.y, span.z);
    for (isoslab_word cells = rows[0].cells; cells; cells &= cells - 1) {
      uint32_t bit = isoslab_lowest_bit(cells), inside = isoslab_cell_case(&rows[0], bit);
      number_edges(rows, row_ids, ranks, bit, ids);
      /* Writing a few triangles too many is cheaper than a loop of random length. */
      const uint32_t stride = ranks >> 3 & 1 ? 4 : 3;
      const uint8_t *codes = table + isoslab_case_start(inside);
      uint32_t end = listed + table[inside];
      for (; listed < end; listed += stride, codes += 3 * stride) {
        isoslab_prefetch_output(output,
                                3 * (is_wide ? sizeof(uint64_t) : sizeof(uint32_t)) * listed);
        _Pragma("GCC unroll 12") for (uint32_t i = 0; i < 3 * stride; i++)
            isoslab_store_id(list->ids, is_wide, 3 * (size_t)listed + i, ids[codes[i]]);
        for (uint32_t i = 0; i < stride && with_cells; i++)
          list->cells[(size_t)listed + i] = first_cell + bit;
      }
      listed = end;
      if (open >> bit & 1) {
        listed = list_caps(task, &rows[0], bit, ids, false, is_wide, list->ids, end);
        if (with_cells)
          note_cap_origins(task, &rows[0], bit, first_cell + bit, list->cells + end);
      }
    }
  }
  return walk.skip;
}

static void turn_mirrored(const isoslab_cpu_task *task, const uint64_t *cells, uint32_t count,
                          char *ids, size_t id_size) {
  const isoslab_grid *grid = &task->pass->grid;
  bool is_mirrored = grid->is_mirrored;
  for (size_t i = 0; i < count; i++, ids += 3 * id_size) {
    if (grid->layout != ISOSLAB_LAYOUT_IMAGE && (i == 0 || cells[i] != cells[i - 1])) {
      uint64_t cell = cells[i] % (UINT64_C(1) << ISOSLAB_FACE_SHIFT), row = cell / (grid->nx - 1);
      is_mirrored = isoslab_is_mirrored(grid, &task->field, cell % (grid->nx - 1),
                                        row % (grid->ny - 1), row / (grid->ny - 1));
    }
    for (size_t at = 0; at < id_size && is_mirrored; at += sizeof(uint32_t)) {
      uint32_t first;
      memcpy(&first, ids + at, sizeof first);
      memcpy(ids + at, ids + at + 2 * id_size, sizeof first);
      memcpy(ids + at + 2 * id_size, &first, sizeof first);
    }
  }
}

ISOSLAB_INLINE void emit_triangles(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  const isoslab_grid *grid = &task->pass->grid;
  const isoslab_builder *builder = task->job->builder;
  triangle_list list;
  uint64_t first = task->run->first + begin, at = task->run->at + begin;
  bool is_wide = builder->has_wide_ids, is_image = grid->layout == ISOSLAB_LAYOUT_IMAGE;
  bool with_cells = builder->cell_array_count > 0 || !is_image;
  size_t skip, id_size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
#define LIST_TRIANGLES(ranks)                                                                      \
  (!((ranks) >> 3 & 1) && !is_wide && !with_cells                                                  \
       ? list_triangles(task, ranks, false, false, first, count, &list)                            \
       : list_triangles(task, ranks, is_wide, with_cells, first, count, &list))
  skip = ISOSLAB_BY_RANKS(grid, LIST_TRIANGLES);
  char *ids = (char *)list.ids + 3 * id_size * skip;
  if (grid->is_mirrored || !is_image)
    turn_mirrored(task, list.cells + skip, count, ids, id_size);
  memcpy(output_of(task, first), ids, 3 * id_size * count);
  isoslab_fill_cell_arrays(task->job, task->pass->slab->held_begin, list.cells + skip, count, at);
}

#if defined(__x86_64__)

#define BY_CORNER(value)                                                                           \
  _mm512_set_epi64(value(3), value(3), value(2), value(2), value(1), value(1), value(0), value(0))

/* The four rows of samples around a span of cells, with a lane for each corner of a cell. */
typedef struct corner_rows {
  __m512i inside, first_ids, x_edges, y_edges, z_edges, on_samples;
} corner_rows;

/* Fills in the span too, and returns its cells with an open face. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE isoslab_word load_any_rows(const isoslab_grid *grid,
                                                                     const isoslab_planes *planes,
                                                                     uint32_t ranks,
                                                                     isoslab_span *span,
                                                                     corner_rows *out) {
  uint64_t row_ids[4];
  isoslab_span rows[4];
  ISOSLAB_UNROLL
  for (uint32_t row = 0; row < 4; row++)
    row_ids[row] = isoslab_load_neighbour(grid, planes, ranks, span, row, row ? &rows[row] : span);
#define INSIDE(row) span->rows[row]
#define ID(row) row_ids[row]
#define EDGES(row, rank) ((row) ? rows[row].edges[rank] : span->edges[rank])
#define X_EDGES(row) EDGES(row, 0)
#define Y_EDGES(row) EDGES(row, 1)
#define Z_EDGES(row) EDGES(row, 2)
#define ON_SAMPLES(row) EDGES(row, ISOSLAB_CAP_RANK)
  out->inside = BY_CORNER(INSIDE);
  out->first_ids = BY_CORNER(ID);
  out->x_edges = BY_CORNER(X_EDGES);
  out->y_edges = BY_CORNER(Y_EDGES);
  out->z_edges = BY_CORNER(Z_EDGES);
  if (ranks & ISOSLAB_WITH_CAPS)
    out->on_samples = BY_CORNER(ON_SAMPLES);
  return isoslab_load_faces(grid, planes, ranks, span);
}

/* The same with no mask or caps, for all rows at once. Returns the span's cells. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE isoslab_word load_plain_rows(const isoslab_grid *grid,
                                                                       const isoslab_planes *planes,
                                                                       const isoslab_span *span,
                                                                       corner_rows *out) {
  const uint32_t up = grid->row_spans, over = up * grid->ny;
  const uint32_t rows[4] = {span->index, span->index + up, span->index + over,
                            span->index + up + over};
  /* At the far faces the missing row repeats the present one. */
  const uint32_t further_up = span->y + 2 < grid->ny ? up : 0,
                 further_over = span->z + 1 < grid->top ? over : 0;
  const isoslab_word *in = planes->inside;
  const __m512i words =
      _mm512_set_epi64(in[(size_t)rows[3] + further_over], in[(size_t)rows[2] + further_over],
                       in[(size_t)rows[3] + further_up], in[(size_t)rows[1] + further_up],
                       in[rows[3]], in[rows[2]], in[rows[1]], in[rows[0]]);
  const isoslab_word present = isoslab_first_bits(grid->nx - span->x);
#define WORDS(a, b, c, d) _mm512_permutexvar_epi64(_mm512_set_epi64(d, d, c, c, b, b, a, a), words)
#define FIRST_ID(row) isoslab_span_offset(grid, planes, ISOSLAB_POINTS, rows[row])
  const __m512i inside = out->inside = WORDS(0, 1, 2, 3);
  out->first_ids = BY_CORNER(FIRST_ID);
  out->x_edges = (inside ^ _mm512_srli_epi64(inside, 1)) & (int64_t)(present >> 1);
  /* Bits beyond the row's end lie above every cell, and are never counted. */
  out->y_edges = inside ^ WORDS(1, 4, 3, 5);
  out->z_edges = inside ^ WORDS(2, 3, 6, 7);
  const isoslab_word own = in[rows[0]],
                     uneven = (own ^ in[rows[1]]) | (own ^ in[rows[2]]) | (own ^ in[rows[3]]);
  return (uneven | uneven >> 1 | (own ^ own >> 1)) & present >> 1 & isoslab_below(ISOSLAB_SPAN);
}

/* The ids for sixteen codes. Code 8 corner + rank picks word 2 corner + rank of the x and y edges'
 * ids, or for rank 2 word 2 corner of the z edges'. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE __m512i pick_ids(const uint8_t *sixteen, __m512i xy_ids,
                                                           __m512i z_ids) {
  __m512i codes = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)sixteen));
  __m512i picks = _mm512_srli_epi32(codes, 2) | (codes & _mm512_set1_epi32(1)) |
                  _mm512_slli_epi32(codes & _mm512_set1_epi32(2), 3);
  return _mm512_permutex2var_epi32(xy_ids, picks, z_ids);
}

/* Lists the cell at `bit` from triangle `listed` on, and returns where it ends. `capped` is the
 * cell's span if it has an open face, and else NULL. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE uint32_t list_cell(const isoslab_cpu_task *task,
                                                             const uint8_t *table, uint32_t ranks,
                                                             const corner_rows *rows, uint32_t bit,
                                                             const isoslab_span *capped,
                                                             uint32_t *ids, uint32_t listed) {
  __m512i own = _mm512_sllv_epi64(_mm512_set_epi64(2, 1, 2, 1, 2, 1, 2, 1), _mm512_set1_epi64(bit));
  __m512i below = own - 1;
  __m512i x_ids = rows->first_ids + _mm512_popcnt_epi64(rows->x_edges & below) +
                  _mm512_popcnt_epi64(rows->y_edges & below) +
                  _mm512_popcnt_epi64(rows->z_edges & below);
  if (ranks & ISOSLAB_WITH_CAPS)
    x_ids += _mm512_popcnt_epi64(rows->on_samples & below);
  __m512i y_ids = x_ids + _mm512_popcnt_epi64(rows->x_edges & own);
  __m512i z_ids = y_ids + _mm512_popcnt_epi64(rows->y_edges & own);
  uint32_t cell_case = _mm512_test_epi64_mask(rows->inside, own);
  const uint8_t *codes = table + isoslab_case_start(cell_case);
  __m512i xy_ids = x_ids | _mm512_slli_epi64(y_ids, 32);
  _mm512_storeu_si512(ids + 3 * (size_t)listed, pick_ids(codes, xy_ids, z_ids));
  if (ranks & ISOSLAB_WITH_CAPS && table[cell_case] > 5) /* a tube between opposite corners */
    _mm512_storeu_si512(ids + 3 * (size_t)listed + 16, pick_ids(codes + 16, xy_ids, z_ids));
  listed += table[cell_case];
  if (!capped)
    return listed;
  uint64_t by_rank[8][8];
  _mm512_storeu_si512(by_rank[0], x_ids);
  _mm512_storeu_si512(by_rank[1], y_ids);
  _mm512_storeu_si512(by_rank[2], z_ids);
  _mm512_storeu_si512(by_rank[ISOSLAB_CAP_RANK], z_ids + _mm512_popcnt_epi64(rows->z_edges & own));
  return list_caps(task, capped, bit, by_rank[0], true, false, ids, listed);
}

/* list_triangles() for cubes with 32-bit ids. */
ISOSLAB_TARGET_LATE_AVX512 ISOSLAB_INLINE uint32_t list_by_corner(const isoslab_cpu_task *task,
                                                                  uint32_t ranks, bool is_masked,
                                                                  uint64_t first, uint32_t count,
                                                                  uint32_t *ids) {
  isoslab_grid grid = task->pass->grid;
  grid.is_masked = is_masked;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  const int64_t id_base = (int64_t)task->run->id_base;
  const void *output = output_of(task, first);
  isoslab_walk walk = isoslab_start_walk(&grid, &planes, ISOSLAB_TRIANGLES, first, count);
  uint32_t listed = 0;
  while (isoslab_next_group(&grid, &planes, &walk)) {
    corner_rows rows[ISOSLAB_GROUP_SPANS];
    isoslab_span spans[ISOSLAB_GROUP_SPANS];
    isoslab_word open[ISOSLAB_GROUP_SPANS];
    uint16_t places[ISOSLAB_PLACE_ROOM];
    uint32_t place_count = 0;
    for (uint32_t slot = 0; walk.spans; slot++) {
      isoslab_span passing, *span = ranks & ISOSLAB_WITH_CAPS ? &spans[slot] : &passing;
      isoslab_next_span(&grid, &walk, span);
      if (ranks & ISOSLAB_WITH_CAPS || is_masked)
        open[slot] = load_any_rows(&grid, &planes, ranks, span, &rows[slot]);
      else
        span->cells = load_plain_rows(&grid, &planes, span, &rows[slot]);
      rows[slot].first_ids += id_base;
      place_count = isoslab_compress_places(places, place_count, slot, span->cells);
    }
    for (uint32_t i = 0; i < place_count; i++) {
      uint32_t slot = places[i] / 64, bit = places[i] % 64;
      isoslab_prefetch_output(output, 3 * sizeof *ids * listed);
      bool is_open = ranks & ISOSLAB_WITH_CAPS && open[slot] >> bit & 1;
      listed = list_cell(task, table, ranks, &rows[slot], bit, is_open ? &spans[slot] : NULL, ids,
                         listed);
    }
  }
  return walk.skip;
}

ISOSLAB_TARGET_LATE_AVX512 static uint32_t
list_any_by_corner(const isoslab_cpu_task *task, uint64_t first, uint32_t count, uint32_t *ids) {
  const isoslab_grid *grid = &task->pass->grid;
  if (grid->is_capped)
    return list_by_corner(task, ISOSLAB_CUBE_RANKS | ISOSLAB_WITH_CAPS, grid->is_masked, first,
                          count, ids);
  return grid->is_masked ? list_by_corner(task, ISOSLAB_CUBE_RANKS, true, first, count, ids)
                         : list_by_corner(task, ISOSLAB_CUBE_RANKS, false, first, count, ids);
}

ISOSLAB_INLINE void emit_by_corner(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  const isoslab_grid *grid = &task->pass->grid;
  const isoslab_builder *builder = task->job->builder;
  if (grid->edge_count != 3 || grid->layout != ISOSLAB_LAYOUT_IMAGE || builder->has_wide_ids ||
      builder->cell_array_count > 0 || !isoslab_has_late_avx512()) {
    isoslab_triangle_loop(ISOSLAB_SIMD_AVX2)((void *)task, begin, begin + count);
    return;
  }
  uint32_t list[3 * TRIANGLE_ROOM];
  const uint64_t first = task->run->first + begin;
  uint32_t *ids = list + 3 * (size_t)list_any_by_corner(task, first, count, list);
  if (grid->is_mirrored)
    turn_mirrored(task, NULL, count, (char *)ids, sizeof *ids);
  memcpy(output_of(task, first), ids, 3 * sizeof *ids * count);
}

#endif

ISOSLAB_DEFINE_LOOP(isoslab_triangle_loop, emit_triangles, emit_by_corner)
