/* The reference back end: plain loops over one layer of cells at a time, on one thread.
 *
 * It shares the case table and the arithmetic of a point with the others, and none of their bit
 * planes, thresholds or offsets, so that it can check them. */
#include "contour/job.h"

#include <math.h>

enum { BLOCK_SIDES = ISOSLAB_ENGINE_BLOCKS, BLOCK_IDS };
enum { OUTSIDE, INSIDE, UNUSABLE };

typedef struct layer {
  const isoslab_job *job;
  const isoslab_pass *pass;
  const isoslab_grid *grid;
  uint8_t *sides; /* of each sample held */
  uint64_t *ids;  /* of each sample's first point, in the layer's two slices */
} layer;

static void state_needs(const isoslab_job *job, uint64_t layer_count, isoslab_needs *needs) {
  isoslab_grid grid = isoslab_largest_grid(job, 1);
  isoslab_state_field_needs(job, &grid, needs);
  needs->blocks[BLOCK_SIDES] = grid.sample_count;
  needs->blocks[BLOCK_IDS] = (2 * grid.slice + 1) * sizeof(uint64_t);
  needs->is_impossible = layer_count > 1;
}

static layer layer_of(const isoslab_station *station, const isoslab_pass *pass) {
  return (layer){station->job, pass, &pass->grid, (uint8_t *)station->blocks[BLOCK_SIDES]->data,
                 (uint64_t *)station->blocks[BLOCK_IDS]->data};
}

static void find_sides(const layer *cells, const void *samples) {
  const double isovalue = cells->pass->isovalue;
  const uint64_t count = cells->grid->sample_count;
  uint8_t *sides = cells->sides;
  /* A double holds every sample but the 64-bit integers, and a long double holds those. */
#define SIDES_CASE(code, T)                                                                        \
  case code:                                                                                       \
    for (uint64_t i = 0; i < count; i++) {                                                         \
      T sample = ((const T *)samples)[i];                                                          \
      bool is_inside = (code) == ISOSLAB_INT64 || (code) == ISOSLAB_UINT64                         \
                           ? (long double)sample >= isovalue                                       \
                           : (double)sample >= isovalue;                                           \
      sides[i] = isnan((double)sample) ? UNUSABLE : is_inside;                                     \
    }                                                                                              \
    break;
  switch (cells->job->volume.type) { ISOSLAB_ALL_TYPES(SIDES_CASE) }
}

/* Most cells have all corners on one side, and then neither triangles nor points that start there.
 */
static inline bool is_uniform(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  if (x + 1 == cells->grid->nx || y + 1 == cells->grid->ny || z + 1 == cells->grid->nz)
    return false;
  const uint8_t *low = cells->sides + isoslab_sample_index(cells->grid, x, y, z),
                *high = low + cells->grid->slice;
  return low[0] == low[1] && memcmp(low, low + cells->grid->nx, 2) == 0 &&
         memcmp(low, high, 2) == 0 && memcmp(low, high + cells->grid->nx, 2) == 0;
}

/* A cell's inside corners, or 0 if there is no such cell or it must emit nothing. */
static uint32_t case_of(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  const isoslab_grid *grid = cells->grid;
  const isoslab_volume *volume = &cells->job->volume;
  if (x >= grid->nx - 1 || y >= grid->ny - 1 || z < grid->bottom || z >= grid->top)
    return 0;
  uint32_t held = (uint32_t)cells->pass->slab->held_begin, inside = 0;
  if (volume->cell_flags &&
      volume->cell_flags[isoslab_cell_index(grid, x, y, held + z)] &
          (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED | ISOSLAB_CELL_DUPLICATE))
    return 0;
  for (uint32_t corner = 0; corner < 8; corner++) {
    uint64_t at = isoslab_sample_index(grid, x, y, z) + isoslab_step_offset(grid, corner);
    if (cells->sides[at] == UNUSABLE ||
        (grid->has_flags && isoslab_is_hidden_sample(cells->job, held * grid->slice + at)))
      return 0;
    inside |= (uint32_t)cells->sides[at] << corner;
  }
  return inside;
}

/* An edge has a point if its ends lie on different sides and some cell around it emits. */
static bool has_point(const layer *cells, uint32_t x, uint32_t y, uint32_t z, uint32_t rank) {
  const isoslab_grid *grid = cells->grid;
  uint32_t step = isoslab_edge_step(rank);
  if (x + (step & 1) >= grid->nx || y + (step >> 1 & 1) >= grid->ny || z + (step >> 2) >= grid->nz)
    return false;
  uint64_t at = isoslab_sample_index(grid, x, y, z);
  if (cells->sides[at] == cells->sides[at + isoslab_step_offset(grid, step)])
    return false;
  for (uint32_t back = 0; back < 8; back++)
    if (!(back & step) && case_of(cells, x - (back & 1), y - (back >> 1 & 1), z - (back >> 2)))
      return true;
  return false;
}

static uint64_t *first_id(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  return &cells->ids[isoslab_sample_index(cells->grid, x, y, z - cells->grid->first)];
}

#define FOR_EACH_SAMPLE(grid, z_end)                                                               \
  for (uint32_t z = (grid)->first; z < (z_end); z++)                                               \
    for (uint32_t y = 0; y < (grid)->ny; y++)                                                      \
      for (uint32_t x = 0; x < (grid)->nx; x++)

static isoslab_status count(isoslab_station *station, isoslab_pass *pass, const isoslab_slab *next,
                            isoslab_counts *counts) {
  (void)next;
  layer cells = layer_of(station, pass);
  const isoslab_grid *grid = &pass->grid;
  isoslab_load_host_field(station, pass->slab);
  find_sides(&cells, isoslab_host_field(station, pass->slab).samples);
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_CLASSIFY);
  *counts = (isoslab_counts){0};
  FOR_EACH_SAMPLE(grid, grid->stop + 1) {
    *first_id(&cells, x, y, z) = counts->reach;
    if (is_uniform(&cells, x, y, z))
      continue;
    for (uint32_t rank = 0; rank < grid->edge_count; rank++)
      counts->reach += has_point(&cells, x, y, z, rank);
    if (z < grid->stop)
      counts->triangles += cells.job->table[case_of(&cells, x, y, z)];
  }
  cells.ids[2 * grid->slice] = counts->reach;
  counts->points = *first_id(&cells, 0, 0, grid->point_stop);

  isoslab_end_stage(station->worker, ISOSLAB_STAGE_COUNT);
  return ISOSLAB_OK;
}

static void emit_points(isoslab_station *station, const isoslab_pass *pass,
                        const isoslab_run *run) {
  layer cells = layer_of(station, pass);
  const isoslab_grid *grid = &pass->grid;
  isoslab_field field = isoslab_host_field(station, pass->slab);
  FOR_EACH_SAMPLE(grid, grid->point_stop) {
    const uint64_t *ids = first_id(&cells, x, y, z);
    for (uint64_t id = ids[0], rank = 0; id < ids[1]; rank++) {
      if (!has_point(&cells, x, y, z, rank) || id++ - run->first >= run->count)
        continue;
      uint64_t at = run->at + id - 1 - run->first;
      isoslab_origin origin;
      isoslab_point_outputs outputs = isoslab_outputs_at(cells.job, at, &origin);
      if (cells.job->uses_double)
        isoslab_emit_point_double(grid, &pass->frame_double, &field, false, x, y, z, rank, &outputs,
                                  0);
      else
        isoslab_emit_point_float(grid, &pass->frame_float, &field, false, x, y, z, rank, &outputs,
                                 0);
      isoslab_fill_point_arrays(cells.job, pass->slab->held_begin, &origin, 1, at);
    }
  }
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_EMIT);
}

static uint64_t id_of(const layer *cells, uint32_t x, uint32_t y, uint32_t z, uint32_t code) {
  x += code >> 3 & 1;
  y += code >> 4 & 1;
  z += code >> 5;
  uint64_t id = *first_id(cells, x, y, z);
  for (uint32_t rank = 0; rank < (code & 7); rank++)
    id += has_point(cells, x, y, z, rank);
  return id;
}

static void emit_triangles(isoslab_station *station, const isoslab_pass *pass,
                           const isoslab_run *run) {
  layer cells = layer_of(station, pass);
  const isoslab_builder *builder = cells.job->builder;
  isoslab_field field = isoslab_host_field(station, pass->slab);
  uint64_t number = 0;
  FOR_EACH_SAMPLE(cells.grid, cells.grid->stop) {
    if (is_uniform(&cells, x, y, z))
      continue;
    uint32_t inside = case_of(&cells, x, y, z);
    const uint8_t *codes = field.table + isoslab_case_start(inside);
    for (int left = field.table[inside]; left > 0; left--, codes += 3, number++) {
      if (number - run->first >= run->count)
        continue;
      uint64_t at = run->at + number - run->first, cell = isoslab_cell_index(cells.grid, x, y, z);
      bool is_mirrored = isoslab_is_mirrored(cells.grid, &field, x, y, z);
      for (int i = 0; i < 3; i++)
        isoslab_store_id(isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, at),
                         builder->has_wide_ids, i,
                         run->id_base + id_of(&cells, x, y, z, codes[is_mirrored ? 2 - i : i]));
      isoslab_fill_cell_arrays(cells.job, pass->slab->held_begin, &cell, 1, at);
    }
  }
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_EMIT);
}

const isoslab_engine isoslab_reference_engine = {state_needs, count, emit_points, emit_triangles};
