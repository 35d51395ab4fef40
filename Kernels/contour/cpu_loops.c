/* Each loop is written once, and compiled for each edge count and each instruction set. Loops copy
 * their task, so that the compiler knows that no store changes it. */
#include "contour/cpu_loops.h"

#include "contour/cases.h"

ISOSLAB_INLINE void step_span(const isoslab_grid *grid, isoslab_span *span) {
  if ((span->x += ISOSLAB_SPAN) < grid->nx)
    return;
  span->x = 0;
  if (++span->y < grid->ny)
    return;
  span->y = 0;
  span->z++;
}

ISOSLAB_INLINE void count_groups(const isoslab_cpu_task *task, uint32_t edge_count, uint32_t begin,
                                 uint32_t end) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  const uint8_t *table = task->field.table;
  uint32_t *prefixes = (uint32_t *)planes.prefixes, index = begin * ISOSLAB_GROUP_SPANS;
  uint64_t *totals = (uint64_t *)planes.totals;
  isoslab_span span;
  isoslab_locate_span(&grid, index, &span);
  for (uint32_t group = begin; group < end; group++) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < ISOSLAB_GROUP_SPANS; i++, index++) {
      prefixes[index] = sum;
      if (index < grid.span_count)
        sum += isoslab_count_span(&grid, &planes, table, edge_count, &span);
      step_span(&grid, &span);
    }
    totals[group] = sum & 0xffff;
    totals[grid.group_count + 1 + group] = sum >> 16;
  }
}

/* Moves on to the span that has element `target`, the first after the present span's. */
ISOSLAB_INLINE uint32_t next_span(const isoslab_grid *grid, const isoslab_planes *planes,
                                  uint32_t kind, uint64_t target, uint32_t index,
                                  isoslab_span *span) {
  if (isoslab_span_offset(grid, planes, kind, ++index + 1) > target) {
    step_span(grid, span);
    return index;
  }
  uint32_t group = index / ISOSLAB_GROUP_SPANS;
  while (isoslab_group_offset(grid, planes, kind, group + 1) <= target)
    index = ++group * ISOSLAB_GROUP_SPANS;
  uint32_t within = (uint32_t)(target - isoslab_group_offset(grid, planes, kind, group));
  while ((index + 1) % ISOSLAB_GROUP_SPANS &&
         isoslab_span_prefix(planes, kind, index + 1) <= within)
    index++;
  isoslab_locate_span(grid, index, span);
  return index;
}

typedef struct edge {
  uint32_t x, y, z, rank;
} edge;

/* Lists whole spans' points from the one that has point `first`, and returns where that one is. */
ISOSLAB_INLINE const edge *list_edges(const isoslab_cpu_task *task, uint32_t edge_count,
                                      uint64_t first, uint32_t count, edge *edges) {
  const isoslab_grid grid = task->pass->grid;
  const isoslab_planes planes = task->planes;
  uint32_t skip, listed = 0,
                 index = isoslab_find_span(&grid, &planes, ISOSLAB_POINTS, first, &skip);
  isoslab_span span;
  isoslab_locate_span(&grid, index, &span);
  for (;;) {
    isoslab_load_span(&grid, &planes, edge_count, &span);
    isoslab_word samples = 0;
    ISOSLAB_UNROLL
    for (uint32_t rank = 0; rank < edge_count; rank++)
      samples |= span.edges[rank] & isoslab_below(ISOSLAB_SPAN);
    for (; samples; samples &= samples - 1) {
      uint32_t bit = isoslab_lowest_bit(samples);
      ISOSLAB_UNROLL
      for (uint32_t rank = 0; rank < edge_count; rank++) { /* no branch: it would be random */
        edges[listed] = (edge){span.x + bit, span.y, span.z, rank};
        listed += span.edges[rank] >> bit & 1;
      }
    }
    if (listed >= skip + count)
      return edges + skip;
    index = next_span(&grid, &planes, ISOSLAB_POINTS, first - skip + listed, index, &span);
  }
}

#define DEFINE_COMPUTE_POINTS(real)                                                                \
  ISOSLAB_INLINE void compute_points_##real(const isoslab_cpu_task *task, bool is_plain,           \
                                            const edge *edges, uint32_t count,                     \
                                            isoslab_point_outputs outputs) {                       \
    const isoslab_grid grid = task->pass->grid;                                                    \
    const isoslab_frame_##real frame = task->pass->frame_##real;                                   \
    const isoslab_field field = task->field;                                                       \
    for (uint32_t i = 0; i < count; i++)                                                           \
      isoslab_emit_point_##real(&grid, &frame, &field, is_plain, edges[i].x, edges[i].y,           \
                                edges[i].z, edges[i].rank, &outputs, i);                           \
  }
DEFINE_COMPUTE_POINTS(float)
DEFINE_COMPUTE_POINTS(double)

static void compute_any_points(const isoslab_cpu_task *task, const edge *edges, uint32_t count,
                               isoslab_point_outputs outputs) {
  if (task->job->uses_double)
    compute_points_double(task, false, edges, count, outputs);
  else
    compute_points_float(task, false, edges, count, outputs);
}

ISOSLAB_INLINE void emit_points(const isoslab_cpu_task *task, uint64_t begin, uint32_t count) {
  const isoslab_grid *grid = &task->pass->grid;
  edge listed[ISOSLAB_EMIT_GRAIN + 2 * 7 * ISOSLAB_SPAN + 1];
  isoslab_origin origins[ISOSLAB_EMIT_GRAIN];
  uint64_t first = task->run->first + begin, at = task->run->at + begin;
  const edge *edges = grid->edge_count == 3 ? list_edges(task, 3, first, count, listed)
                                            : list_edges(task, 7, first, count, listed);
  isoslab_point_outputs outputs = isoslab_outputs_at(task->job, at, origins);
  if (grid->layout != ISOSLAB_LAYOUT_IMAGE || grid->has_face_normals)
    compute_any_points(task, edges, count, outputs);
  else if (task->job->uses_double)
    compute_points_double(task, true, edges, count, outputs);
  else
    compute_points_float(task, true, edges, count, outputs);
  isoslab_fill_point_arrays(task->job, task->pass->slab->held_begin, origins, count, at);
}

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
    index = next_span(&grid, &planes, ISOSLAB_TRIANGLES, first - skip + listed, index, &span);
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

#define DEFINE_LOOPS(name, target)                                                                 \
  target static void name##_count(void *user, uint64_t begin, uint64_t end) {                      \
    const isoslab_cpu_task *task = user;                                                           \
    if (task->pass->grid.edge_count == 3)                                                          \
      count_groups(task, 3, (uint32_t)begin, (uint32_t)end);                                       \
    else                                                                                           \
      count_groups(task, 7, (uint32_t)begin, (uint32_t)end);                                       \
  }                                                                                                \
  target static void name##_points(void *user, uint64_t begin, uint64_t end) {                     \
    emit_points(user, begin, (uint32_t)(end - begin));                                             \
  }                                                                                                \
  target static void name##_triangles(void *user, uint64_t begin, uint64_t end) {                  \
    emit_triangles(user, begin, (uint32_t)(end - begin));                                          \
  }                                                                                                \
  static const isoslab_cpu_loops name = {name##_count, name##_points, name##_triangles};

DEFINE_LOOPS(baseline, )
#if defined(__x86_64__)
DEFINE_LOOPS(avx2, ISOSLAB_TARGET_AVX2)
#endif

const isoslab_cpu_loops *isoslab_cpu_loops_for(isoslab_simd simd) {
#if defined(__x86_64__)
  if (simd >= ISOSLAB_SIMD_AVX2)
    return &avx2;
#endif
  (void)simd;
  return &baseline;
}
