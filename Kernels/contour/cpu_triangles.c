/* Emits triangles on the CPU, cell by cell along each span. */
#include "contour/cpu_loops.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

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

/* Lists whole spans' triangles from the one that has triangle `first`, and returns its index. */
ISOSLAB_INLINE uint32_t list_triangles(const isoslab_cpu_task *task, uint32_t ranks, bool is_wide,
                                       bool with_cells, uint64_t first, uint32_t count,
                                       triangle_list *list) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  const uint64_t id_base = task->run->id_base;
  uint32_t skip, listed = 0,
                 index = isoslab_find_span(&grid, &planes, ISOSLAB_TRIANGLES, first, &skip);
  uint64_t row_ids[4], ids[64] = {0};
  isoslab_span span, rows[4] = {{0}};
  isoslab_locate_span(&grid, index, &span);
  for (;;) {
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
        _Pragma("GCC unroll 12") for (uint32_t i = 0; i < 3 * stride; i++)
            isoslab_store_id(list->ids, is_wide, 3 * (size_t)listed + i, ids[codes[i]]);
        for (uint32_t i = 0; i < stride && with_cells; i++)
          list->cells[(size_t)listed + i] = first_cell + bit;
      }
      listed = end;
      if (open >> bit & 1) {
        listed = list_caps(task, &rows[0], bit, ids, false, is_wide, list->ids, end);
        for (; end < listed && with_cells; end++)
          list->cells[end] = first_cell + bit;
      }
    }
    if (listed >= skip + count)
      return skip;
    isoslab_next_span(&grid, &planes, ISOSLAB_TRIANGLES, first - skip + listed, &span);
  }
}

static void turn_mirrored(const isoslab_cpu_task *task, const uint64_t *cells, uint32_t count,
                          char *ids, size_t id_size) {
  const isoslab_grid *grid = &task->pass->grid;
  bool is_mirrored = grid->is_mirrored;
  for (size_t i = 0; i < count; i++, ids += 3 * id_size) {
    if (grid->layout != ISOSLAB_LAYOUT_IMAGE && (i == 0 || cells[i] != cells[i - 1])) {
      uint64_t row = cells[i] / (grid->nx - 1);
      is_mirrored = isoslab_is_mirrored(grid, &task->field, cells[i] % (grid->nx - 1),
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
  memcpy(isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, at), ids, 3 * id_size * count);
  isoslab_fill_cell_arrays(task->job, task->pass->slab->held_begin, list.cells + skip, count, at);
}

#if defined(__x86_64__)

#define TARGET_VECTOR_POPCOUNT                                                                     \
  __attribute__((target("avx512f,avx512vpopcntdq,avx2,bmi,bmi2,popcnt")))
#define BY_CORNER(value)                                                                           \
  _mm512_set_epi64(value(3), value(3), value(2), value(2), value(1), value(1), value(0), value(0))

/* list_triangles() for cubes with 32-bit ids, with a vector lane for each corner of the cell. */
TARGET_VECTOR_POPCOUNT ISOSLAB_INLINE uint32_t list_by_corner(const isoslab_cpu_task *task,
                                                              uint32_t ranks, bool is_masked,
                                                              uint64_t first, uint32_t count,
                                                              uint32_t *ids) {
  isoslab_grid grid = task->pass->grid;
  grid.is_masked = is_masked;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  const __m512i one = _mm512_set1_epi64(1),
                id_base = _mm512_set1_epi64((int64_t)task->run->id_base);
  const __m512i corner_bits = _mm512_set_epi64(2, 1, 2, 1, 2, 1, 2, 1);
  uint32_t skip, listed = 0;
  isoslab_span span, rows[4] = {{0}};
  isoslab_locate_span(&grid, isoslab_find_span(&grid, &planes, ISOSLAB_TRIANGLES, first, &skip),
                      &span);
  for (;;) {
    uint64_t row_ids[4];
    ISOSLAB_UNROLL
    for (uint32_t row = 0; row < 4; row++)
      row_ids[row] = isoslab_load_neighbour(&grid, &planes, ranks, &span, row, &rows[row]);
    isoslab_word open = isoslab_load_faces(&grid, &planes, ranks, &rows[0]);
#define INSIDE(row) rows[0].rows[row]
#define ID(row) row_ids[row]
#define X_EDGES(row) rows[row].edges[0]
#define Y_EDGES(row) rows[row].edges[1]
#define Z_EDGES(row) rows[row].edges[2]
#define ON_SAMPLES(row) (ranks & ISOSLAB_WITH_CAPS ? rows[row].edges[ISOSLAB_CAP_RANK] : 0)
    const __m512i inside = BY_CORNER(INSIDE), bases = _mm512_add_epi64(BY_CORNER(ID), id_base);
    const __m512i x_edges = BY_CORNER(X_EDGES), y_edges = BY_CORNER(Y_EDGES),
                  z_edges = BY_CORNER(Z_EDGES), on_samples = BY_CORNER(ON_SAMPLES);
    for (isoslab_word cells = rows[0].cells; cells; cells &= cells - 1) {
      __m512i own = _mm512_sllv_epi64(corner_bits, _mm512_set1_epi64(isoslab_lowest_bit(cells)));
      __m512i below = _mm512_sub_epi64(own, one);
      __m512i x_ids = bases + _mm512_popcnt_epi64(x_edges & below) +
                      _mm512_popcnt_epi64(y_edges & below) + _mm512_popcnt_epi64(z_edges & below);
      if (ranks & ISOSLAB_WITH_CAPS)
        x_ids += _mm512_popcnt_epi64(on_samples & below);
      __m512i y_ids = x_ids + _mm512_popcnt_epi64(x_edges & own);
      __m512i z_ids = y_ids + _mm512_popcnt_epi64(y_edges & own);
      uint32_t cell_case = _mm512_test_epi64_mask(inside, own);
      /* Code 8 corner + rank picks word 2 corner + rank, or for rank 2 word 16 + 2 corner. */
      __m512i codes = _mm512_cvtepu8_epi32(
          _mm_loadu_si128((const __m128i *)(table + isoslab_case_start(cell_case))));
      __m512i picks = _mm512_srli_epi32(codes, 2) | (codes & _mm512_set1_epi32(1)) |
                      _mm512_slli_epi32(codes & _mm512_set1_epi32(2), 3);
      _mm512_storeu_si512(
          ids + 3 * (size_t)listed,
          _mm512_permutex2var_epi32(x_ids | _mm512_slli_epi64(y_ids, 32), picks, z_ids));
      listed += table[cell_case];
      if (open >> isoslab_lowest_bit(cells) & 1) {
        uint64_t by_rank[8][8];
        _mm512_storeu_si512(by_rank[0], x_ids);
        _mm512_storeu_si512(by_rank[1], y_ids);
        _mm512_storeu_si512(by_rank[2], z_ids);
        _mm512_storeu_si512(by_rank[ISOSLAB_CAP_RANK], z_ids + _mm512_popcnt_epi64(z_edges & own));
        listed = list_caps(task, &rows[0], isoslab_lowest_bit(cells), by_rank[0], true, false, ids,
                           listed);
      }
    }
    if (listed >= skip + count)
      return skip;
    isoslab_next_span(&grid, &planes, ISOSLAB_TRIANGLES, first - skip + listed, &span);
  }
}

TARGET_VECTOR_POPCOUNT static uint32_t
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
      builder->cell_array_count > 0 || !__builtin_cpu_supports("avx512vpopcntdq")) {
    isoslab_triangle_loop(ISOSLAB_SIMD_AVX2)((void *)task, begin, begin + count);
    return;
  }
  uint32_t list[3 * TRIANGLE_ROOM];
  uint32_t *ids =
      list + 3 * (size_t)list_any_by_corner(task, task->run->first + begin, count, list);
  if (grid->is_mirrored)
    turn_mirrored(task, NULL, count, (char *)ids, sizeof *ids);
  memcpy(isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, task->run->at + begin), ids,
         3 * sizeof *ids * count);
}

#endif

ISOSLAB_DEFINE_LOOP(isoslab_triangle_loop, emit_triangles, emit_by_corner)
