/* The reference back end: plain loops over one layer of cells at a time, on one thread.
 *
 * It shares the case table and the arithmetic of a point with the others, and none of their bit
 * planes, thresholds or offsets, so that it can check them. */
#include "contour/contour_job.h"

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

static layer layer_of(const isoslab_worker_state *state, const isoslab_pass *pass) {
  return (layer){state->job, pass, &pass->grid, (uint8_t *)state->blocks[BLOCK_SIDES]->data,
                 (uint64_t *)state->blocks[BLOCK_IDS]->data};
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

/* Tests whether a cell lies within the whole volume, is not hidden and has no NaN corner. A cell
 * that only another piece holds counts as solid. Indices may have wrapped below 0. */
static bool is_solid(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  const isoslab_grid *grid = cells->grid;
  const uint8_t *cell_flags = cells->job->volume.cell_flags;
  if (x + grid->ox >= grid->wx - 1 || y + grid->oy >= grid->wy - 1 || z + grid->oz >= grid->wz - 1)
    return false;
  if (x >= grid->nx - 1 || y >= grid->ny - 1 || z >= grid->nz - 1)
    return true;
  uint32_t held = (uint32_t)cells->pass->slab->held_begin;
  if (cell_flags && cell_flags[isoslab_cell_index(grid, x, y, held + z)] &
                        (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED))
    return false;
  for (uint32_t corner = 0; corner < 8; corner++) {
    uint64_t at = isoslab_sample_index(grid, x, y, z) + isoslab_step_offset(grid, corner);
    if (cells->sides[at] == UNUSABLE ||
        (grid->has_flags && isoslab_is_hidden_sample(cells->job, held * grid->slice + at)))
      return false;
  }
  return true;
}

/* Whether there is such a cell, and it is this job's to emit. */
static bool is_live(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  const isoslab_grid *grid = cells->grid;
  const uint8_t *cell_flags = cells->job->volume.cell_flags;
  if (x >= grid->nx - 1 || y >= grid->ny - 1 || z < grid->bottom || z >= grid->top)
    return false;
  uint32_t held = (uint32_t)cells->pass->slab->held_begin;
  return is_solid(cells, x, y, z) &&
         !(cell_flags &&
           cell_flags[isoslab_cell_index(grid, x, y, held + z)] & ISOSLAB_CELL_DUPLICATE);
}

static bool is_to_close(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  return cells->grid->is_capped && cells->sides[isoslab_sample_index(cells->grid, x, y, z)] ==
                                       (cells->grid->caps_below ? OUTSIDE : INSIDE);
}

/* Most cells have all corners on one side. Such a cell has no triangles, and no point starts at
 * it, unless it may have caps. */
static inline bool is_uniform(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  if (x + 1 == cells->grid->nx || y + 1 == cells->grid->ny || z + 1 == cells->grid->nz ||
      is_to_close(cells, x, y, z))
    return false;
  const uint8_t *low = cells->sides + isoslab_sample_index(cells->grid, x, y, z),
                *high = low + cells->grid->slice;
  return low[0] == low[1] && memcmp(low, low + cells->grid->nx, 2) == 0 &&
         memcmp(low, high, 2) == 0 && memcmp(low, high + cells->grid->nx, 2) == 0;
}

/* Lists the codes of a cell's triangles: the surface's, then each open face's. Gives their number.
 * `origins` may be NULL. */
static uint32_t list_triangles(const layer *cells, uint32_t x, uint32_t y, uint32_t z,
                               uint8_t (*codes)[3], uint64_t *origins) {
  const isoslab_grid *grid = cells->grid;
  const uint8_t *table = cells->job->table;
  if (!is_live(cells, x, y, z))
    return 0;
  uint32_t inside = 0;
  for (uint32_t corner = 0; corner < 8; corner++)
    inside |=
        (uint32_t)
            cells->sides[isoslab_sample_index(grid, x, y, z) + isoslab_step_offset(grid, corner)]
        << corner;
  uint32_t count = table[inside];
  memcpy(codes, table + isoslab_case_start(inside), count * sizeof *codes);
  for (uint32_t i = 0; i < count && origins; i++)
    origins[i] = isoslab_cell_index(grid, x, y, z);
  for (uint32_t face = 0; face < 6 && grid->is_capped; face++) {
    uint32_t behind[3] = {x, y, z};
    behind[face / 2] += face % 2 ? 1 : -1;
    if (is_solid(cells, behind[0], behind[1], behind[2]))
      continue;
    const uint8_t *cap = table + isoslab_cap_start(grid->caps_below, face, inside);
    memcpy(codes + count, cap + 1, cap[0] * sizeof *codes);
    for (uint32_t i = 0; i < cap[0] && origins; i++)
      origins[count + i] = isoslab_cap_origin(isoslab_cell_index(grid, x, y, z), face);
    count += cap[0];
  }
  return count;
}

/* See isoslab_gaps_around(). */
static uint32_t gaps_around(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  uint32_t gaps = 0;
  for (uint32_t back = 0; back < 8 && cells->grid->is_capped; back++)
    gaps |= (uint32_t)!is_solid(cells, x - (back & 1), y - (back >> 1 & 1), z - (back >> 2))
            << back;
  return gaps;
}

/* A sample has a point if it is of the closed phase, and a corner of a live cell's open face. */
static bool has_cap_point(const layer *cells, uint32_t x, uint32_t y, uint32_t z) {
  uint32_t gaps = is_to_close(cells, x, y, z) ? gaps_around(cells, x, y, z) : 0;
  for (uint32_t back = 0; back < 8; back++)
    if ((gaps >> (back ^ 1) | gaps >> (back ^ 2) | gaps >> (back ^ 4)) & 1 &&
        is_live(cells, x - (back & 1), y - (back >> 1 & 1), z - (back >> 2)))
      return true;
  return false;
}

/* An edge has a point if its ends lie on different sides and some cell around it emits. */
static bool has_point(const layer *cells, uint32_t x, uint32_t y, uint32_t z, uint32_t rank) {
  const isoslab_grid *grid = cells->grid;
  if (rank >= grid->edge_count)
    return rank == ISOSLAB_CAP_RANK && has_cap_point(cells, x, y, z);
  uint32_t step = isoslab_edge_step(rank);
  if (x + (step & 1) >= grid->nx || y + (step >> 1 & 1) >= grid->ny || z + (step >> 2) >= grid->nz)
    return false;
  uint64_t at = isoslab_sample_index(grid, x, y, z);
  if (cells->sides[at] == cells->sides[at + isoslab_step_offset(grid, step)])
    return false;
  for (uint32_t back = 0; back < 8; back++)
    if (!(back & step) && is_live(cells, x - (back & 1), y - (back >> 1 & 1), z - (back >> 2)))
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

static isoslab_status count(isoslab_worker_state *state, isoslab_pass *pass,
                            const isoslab_slab *next, isoslab_counts *counts) {
  (void)next;
  layer cells = layer_of(state, pass);
  const isoslab_grid *grid = &pass->grid;
  isoslab_load_host_field(state, pass->slab);
  find_sides(&cells, isoslab_host_field(state, pass->slab).samples);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_CLASSIFY);
  *counts = (isoslab_counts){0};
  FOR_EACH_SAMPLE(grid, grid->stop + 1) {
    *first_id(&cells, x, y, z) = counts->reach;
    if (is_uniform(&cells, x, y, z))
      continue;
    for (uint32_t rank = 0; rank <= ISOSLAB_CAP_RANK; rank++)
      counts->reach += has_point(&cells, x, y, z, rank);
    uint8_t codes[ISOSLAB_MAX_CAPPED_TRIANGLES][3];
    if (z < grid->stop)
      counts->triangles += list_triangles(&cells, x, y, z, codes, NULL);
  }
  cells.ids[2 * grid->slice] = counts->reach;
  counts->points = *first_id(&cells, 0, 0, grid->point_stop);

  isoslab_end_stage(state->worker, ISOSLAB_STAGE_COUNT);
  return ISOSLAB_OK;
}

static void emit_points(isoslab_worker_state *state, const isoslab_pass *pass,
                        const isoslab_element_range *run) {
  layer cells = layer_of(state, pass);
  const isoslab_grid *grid = &pass->grid;
  isoslab_field field = isoslab_host_field(state, pass->slab);
  bool reaches_above = run->first + run->count > *first_id(&cells, 0, 0, grid->stop);
  FOR_EACH_SAMPLE(grid, grid->stop + reaches_above) {
    const uint64_t *ids = first_id(&cells, x, y, z);
    for (uint64_t id = ids[0], rank = 0; id < ids[1]; rank++) {
      if (!has_point(&cells, x, y, z, rank) || id++ - run->first >= run->count)
        continue;
      uint64_t at = run->at + id - 1 - run->first;
      uint32_t gaps = gaps_around(&cells, x, y, z);
      isoslab_origin origin;
      isoslab_point_outputs outputs = isoslab_outputs_at(cells.job, at, &origin);
      if (cells.job->uses_double)
        isoslab_emit_point_double(grid, &pass->frame_double, &field, false, x, y, z, rank, gaps,
                                  &outputs, 0);
      else
        isoslab_emit_point_float(grid, &pass->frame_float, &field, false, x, y, z, rank, gaps,
                                 &outputs, 0);
      isoslab_fill_point_arrays(cells.job, pass->slab->held_begin, &origin, 1, at);
    }
  }
  isoslab_note_point_ranges(cells.job->builder, run->at, run->count);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_EMIT);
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

static void emit_triangles(isoslab_worker_state *state, const isoslab_pass *pass,
                           const isoslab_element_range *run) {
  layer cells = layer_of(state, pass);
  const isoslab_builder *builder = cells.job->builder;
  isoslab_field field = isoslab_host_field(state, pass->slab);
  uint64_t number = 0;
  FOR_EACH_SAMPLE(cells.grid, cells.grid->stop) {
    if (is_uniform(&cells, x, y, z))
      continue;
    uint8_t listed[ISOSLAB_MAX_CAPPED_TRIANGLES][3];
    uint64_t origins[ISOSLAB_MAX_CAPPED_TRIANGLES];
    const uint32_t listed_count = list_triangles(&cells, x, y, z, listed, origins);
    for (uint32_t triangle = 0; triangle < listed_count; triangle++, number++) {
      const uint8_t *codes = listed[triangle];
      if (number - run->first >= run->count)
        continue;
      uint64_t at = run->at + number - run->first;
      bool is_mirrored = isoslab_is_mirrored(cells.grid, &field, x, y, z);
      for (int i = 0; i < 3; i++)
        isoslab_store_id(isoslab_column_at(builder, ISOSLAB_COLUMN_TRIANGLES, at),
                         builder->has_wide_ids, i,
                         run->id_base + id_of(&cells, x, y, z, codes[is_mirrored ? 2 - i : i]));
      isoslab_fill_cell_arrays(cells.job, pass->slab->held_begin, &origins[triangle], 1, at);
    }
  }
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_EMIT);
}

static isoslab_status list_slices(isoslab_worker_state *state, const isoslab_pass *pass,
                                  uint32_t first, uint32_t count, isoslab_slice_start *starts) {
  layer cells = layer_of(state, pass);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t slice = cells.grid->first + first + i;
    starts[i] = (isoslab_slice_start){{*first_id(&cells, 0, 0, slice), 0}};
    FOR_EACH_SAMPLE(cells.grid, slice) {
      uint8_t codes[ISOSLAB_MAX_CAPPED_TRIANGLES][3];
      starts[i].counts[1] += list_triangles(&cells, x, y, z, codes, NULL);
    }
  }
  return ISOSLAB_OK;
}

const isoslab_engine isoslab_reference_engine = {state_needs, count, emit_points, emit_triangles,
                                                 list_slices};
