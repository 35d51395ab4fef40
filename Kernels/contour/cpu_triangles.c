/* Emits triangles on the CPU, cell by cell along each span. */
#include "contour/cases.h"
#include "contour/cpu_loops.h"

/* The ids of all edges of one cell, by code. */
ISOSLAB_INLINE void number_edges(const isoslab_span *rows, const uint64_t *row_ids,
                                 uint32_t edge_count, uint32_t bit, uint64_t *ids) {
  ISOSLAB_UNROLL
  for (uint32_t row = 0; row < 4; row++) {
    uint64_t id = row_ids[row] + isoslab_points_below(&rows[row], edge_count, bit);
    ISOSLAB_UNROLL
    for (uint32_t corner = 2 * row; corner < 2 * row + 2; corner++) {
      ISOSLAB_UNROLL
      for (uint32_t rank = 0; rank < edge_count; rank++) {
        if (!(corner & isoslab_edge_step(rank))) /* the others leave the cell */
          ids[8 * corner + rank] = id;
        id += rows[row].edges[rank] >> (bit + (corner & 1)) & 1;
      }
    }
  }
}

enum { TRIANGLE_ROOM = ISOSLAB_EMIT_GRAIN + ISOSLAB_MAX_CELL_TRIANGLES * (2 * ISOSLAB_SPAN + 1) };

typedef struct triangle_list {
  uint64_t ids[3 * TRIANGLE_ROOM];
  uint64_t cells[TRIANGLE_ROOM];
} triangle_list;

/* Lists whole spans' triangles from the one that has triangle `first`, and returns its index. */
ISOSLAB_INLINE uint32_t list_triangles(const isoslab_cpu_task *task, uint32_t edge_count,
                                       uint64_t first, uint32_t count, triangle_list *list) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  const uint64_t id_base = task->run->id_base;
  uint32_t skip, listed = 0,
                 index = isoslab_find_span(&grid, &planes, ISOSLAB_TRIANGLES, first, &skip);
  uint64_t row_ids[4], ids[64] = {0};
  isoslab_span span, rows[4];
  isoslab_locate_span(&grid, index, &span);
  for (;;) {
    ISOSLAB_UNROLL
    for (uint32_t row = 0; row < 4; row++)
      row_ids[row] = id_base + isoslab_load_neighbour(&grid, &planes, edge_count, &span, index, row,
                                                      &rows[row]);
    uint64_t first_cell = isoslab_cell_index(&grid, span.x, span.y, span.z);
    for (isoslab_word cells = rows[0].cells; cells; cells &= cells - 1) {
      uint32_t bit = isoslab_lowest_bit(cells), inside = isoslab_cell_case(&rows[0], bit);
      number_edges(rows, row_ids, edge_count, bit, ids);
      /* Writing a few triangles too many is cheaper than a loop of random length. */
      const uint32_t stride = edge_count == 3 ? 3 : 4;
      const uint8_t *codes = table + isoslab_case_start(inside);
      uint32_t end = listed + table[inside];
      for (; listed < end; listed += stride, codes += 3 * stride) {
        _Pragma("GCC unroll 12") for (uint32_t i = 0; i < 3 * stride; i++)
            list->ids[3 * (size_t)listed + i] = ids[codes[i]];
        ISOSLAB_UNROLL
        for (uint32_t i = 0; i < stride; i++)
          list->cells[(size_t)listed + i] = first_cell + bit;
      }
      listed = end;
    }
    if (listed >= skip + count)
      return skip;
    index =
        isoslab_next_span(&grid, &planes, ISOSLAB_TRIANGLES, first - skip + listed, index, &span);
  }
}

static void turn_mirrored(const isoslab_cpu_task *task, const uint64_t *cells, uint32_t count,
                          uint64_t *ids) {
  const isoslab_grid *grid = &task->pass->grid;
  bool is_mirrored = grid->is_mirrored;
  for (size_t i = 0; i < count; i++) {
    if (grid->layout != ISOSLAB_LAYOUT_IMAGE && (i == 0 || cells[i] != cells[i - 1])) {
      uint64_t row = cells[i] / (grid->nx - 1);
      is_mirrored = isoslab_is_mirrored(grid, &task->field, cells[i] % (grid->nx - 1),
                                        row % (grid->ny - 1), row / (grid->ny - 1));
    }
    if (is_mirrored) {
      uint64_t first = ids[3 * i];
      ids[3 * i] = ids[3 * i + 2];
      ids[3 * i + 2] = first;
    }
  }
}

ISOSLAB_INLINE void emit_triangles(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  const isoslab_grid *grid = &task->pass->grid;
  const isoslab_builder *builder = task->job->builder;
  triangle_list list;
  uint64_t first = task->run->first + begin, at = task->run->at + begin;
  size_t skip = grid->edge_count == 3 ? list_triangles(task, 3, first, count, &list)
                                      : list_triangles(task, 7, first, count, &list);
  uint64_t *ids = list.ids + 3 * skip;
  if (grid->is_mirrored || grid->layout != ISOSLAB_LAYOUT_IMAGE)
    turn_mirrored(task, list.cells + skip, count, ids);
  void *output = isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, at);
  if (builder->has_wide_ids)
    memcpy(output, ids, 3 * sizeof *ids * count);
  else
    for (size_t i = 0; i < 3 * (size_t)count; i++)
      ((uint32_t *)output)[i] = (uint32_t)ids[i];
  isoslab_fill_cell_arrays(task->job, task->pass->slab->held_begin, list.cells + skip, count, at);
}

ISOSLAB_DEFINE_LOOP(isoslab_triangle_loop, emit_triangles)
