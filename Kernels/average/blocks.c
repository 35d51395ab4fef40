/* Checks a caller's block, and tells where its points are. */
#include "average/average_job.h"
#include "volume/inputs.h"
#include "volume/plane.h"

#include <inttypes.h>
#include <math.h>

/* Images' origins are often rounded to float, so their points need only agree within this share of
 * a cell. Stored positions must be equal, but for the last bits of a double. */
#define IMAGE_TOLERANCE 1e-3
#define DOUBLE_TOLERANCE 0x1p-48

static isoslab_status adopt_values(isoslab_source_block *own, const void *samples,
                                   isoslab_type type, int component_count, int component,
                                   isoslab_fault *fault) {
  ISOSLAB_TRY(isoslab_check_tuples(samples, type, component_count, "the cells' values", fault));
  ISOSLAB_TRY(isoslab_check_component(component, component_count, fault));
  ISOSLAB_TRY(isoslab_check_tuples(own->averages, type, 1, "the averages", fault));
  if ((own->cell_count > 0 && !samples) || (own->point_count > 0 && !own->averages))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "a block's values or averages are NULL");
  own->type = type;
  own->stride = (uint32_t)component_count;
  own->values = samples ? (const char *)samples + component * isoslab_type_size(type) : NULL;
  return ISOSLAB_OK;
}

static isoslab_status check_positions(const void *positions, isoslab_type type,
                                      isoslab_fault *fault) {
  if (!positions || (type != ISOSLAB_FLOAT32 && type != ISOSLAB_FLOAT64))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a grid needs all its positions, as float32 or float64");
  return isoslab_check_tuples(positions, type, 1, "the positions", fault);
}

static bool is_image(const isoslab_source_block *block) {
  const isoslab_volume *volume = &block->volume;
  return block->is_volume && !volume->positions && !volume->coordinates[0] &&
         !volume->coordinates[1] && !volume->coordinates[2];
}

static isoslab_status adopt_volume(isoslab_source_block *own, const isoslab_volume *given,
                                   isoslab_fault *fault) {
  const isoslab_volume *volume = &own->volume;
  ISOSLAB_TRY(isoslab_adopt_extent(&own->volume, given, fault));
  if (volume->is_on_device)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the cells' values must be in host memory");
  own->is_volume = true;
  own->lattice = (isoslab_lattice){(uint32_t)volume->dims[0], (uint32_t)volume->dims[1],
                                   (uint32_t)volume->dims[2], 0};
  own->point_count = (uint64_t)(volume->dims[0] * volume->dims[1] * volume->dims[2]);
  own->cell_count = own->point_count > 0;
  own->dimension = 0;
  for (int axis = 0; axis < 3; axis++) {
    own->cell_count *= isoslab_cells_along((uint32_t)volume->dims[axis]);
    own->dimension += volume->dims[axis] > 1;
    if (!is_image(own))
      ISOSLAB_TRY(check_positions(volume->positions ? volume->positions : volume->coordinates[axis],
                                  volume->position_type, fault));
  }
  own->flags = volume->cell_flags;
  return adopt_values(own, volume->samples, volume->type, volume->component_count,
                      volume->component, fault);
}

static isoslab_status adopt_grid(isoslab_source_block *own, const isoslab_unstructured *given,
                                 isoslab_fault *fault) {
  isoslab_unstructured *grid = &own->grid;
  *grid = isoslab_unstructured_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(grid, sizeof *grid, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_unstructured, global_id_count),
                                   "grid", fault));
  uint64_t count = grid->cell_count;
  if (grid->point_count > ISOSLAB_MAX_GRID_POINTS || count > ISOSLAB_MAX_GRID_CELLS ||
      grid->connectivity_count > ISOSLAB_MAX_SAMPLES)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT,
                        "a grid may have 2^32 - 1 points, 2^40 cells and 2^48 corners");
  if (grid->sample_count != count || (grid->cell_flags && grid->cell_flag_count != count))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the grid has %" PRIu64 " cells, and needs a value and flags for each",
                        count);
  if ((grid->index_type != ISOSLAB_INT32 && grid->index_type != ISOSLAB_INT64) ||
      (grid->connectivity_count > 0 && !grid->connectivity) ||
      (count > 0 &&
       (grid->offsets ? grid->offset_count != count + 1 : grid->connectivity_count % count != 0)))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the grid needs a connectivity of int32 or int64, with an offset for each "
                        "cell and one more unless all cells have as many points");
  ISOSLAB_TRY(isoslab_check_tuples(grid->connectivity, grid->index_type, 1, "the ids", fault));
  ISOSLAB_TRY(isoslab_check_tuples(grid->offsets, grid->index_type, 1, "the offsets", fault));
  if (grid->point_count > 0)
    ISOSLAB_TRY(check_positions(grid->positions, grid->position_type, fault));
  own->point_count = grid->point_count;
  own->cell_count = count;
  own->flags = grid->cell_flags;
  return adopt_values(own, grid->samples, grid->type, grid->component_count, grid->component,
                      fault);
}

isoslab_status isoslab_adopt_block(isoslab_source_block *own, const isoslab_cell_block *given,
                                   isoslab_fault *fault) {
  isoslab_cell_block block = isoslab_cell_block_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&block, sizeof block, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_cell_block, averages), "block",
                                   fault));
  if (!block.volume == !block.grid)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "a block needs either a volume or a grid");
  if (block.dimension < 0 || block.dimension > 3)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a block's dimension is %d; it must be from 0 to 3", block.dimension);
  own->averages = block.averages;
  own->dimension = (uint32_t)block.dimension;
  return block.volume ? adopt_volume(own, block.volume, fault) : adopt_grid(own, block.grid, fault);
}

uint64_t isoslab_point_of(const isoslab_source_block *block, const uint32_t index[3]) {
  return ((uint64_t)index[2] * block->lattice.ny + index[1]) * block->lattice.nx + index[0];
}

void isoslab_indices_of(const isoslab_source_block *block, uint64_t point, uint32_t index[3]) {
  uint64_t row = point / block->lattice.nx;
  index[0] = (uint32_t)(point % block->lattice.nx);
  index[1] = (uint32_t)(row % block->lattice.ny);
  index[2] = (uint32_t)(row / block->lattice.ny);
}

static bool has_double_positions(const isoslab_source_block *block) {
  return (block->is_volume ? block->volume.position_type : block->grid.position_type) ==
         ISOSLAB_FLOAT64;
}

void isoslab_place_point(const isoslab_source_block *block, uint64_t point, double position[3]) {
  const isoslab_volume *volume = &block->volume;
  const void *positions = block->is_volume ? volume->positions : block->grid.positions;
  bool is_double = has_double_positions(block);
  uint32_t index[3] = {0, 0, 0};
  if (!positions)
    isoslab_indices_of(block, point, index);
  for (int axis = 0; axis < 3; axis++) {
    if (positions) {
      position[axis] = isoslab_coordinate_at(positions, is_double, 3 * point + axis);
    } else if (volume->coordinates[axis]) {
      position[axis] = isoslab_coordinate_at(volume->coordinates[axis], is_double, index[axis]);
    } else {
      position[axis] = volume->origin[axis];
      for (int i = 0; i < 3; i++)
        position[axis] += volume->direction[3 * axis + i] * volume->spacing[i] *
                          (double)(volume->start[i] + index[i]);
    }
  }
}

static void include_point(const isoslab_source_block *block, uint64_t point,
                          isoslab_outline *outline) {
  double position[3];
  isoslab_place_point(block, point, position);
  if (!isfinite(position[0] + position[1] + position[2]))
    return;
  for (int axis = 0; axis < 3; axis++) {
    outline->low[axis] = position[axis] < outline->low[axis] ? position[axis] : outline->low[axis];
    outline->high[axis] =
        position[axis] > outline->high[axis] ? position[axis] : outline->high[axis];
  }
}

static void measure_image(const isoslab_source_block *block, isoslab_outline *outline) {
  const isoslab_volume *volume = &block->volume;
  double content = 1;
  bool is_aligned = block->dimension > 0;
  outline->tolerance = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < 3; i++)
      is_aligned &= volume->direction[3 * axis + i] == (i == axis);
    if (volume->dims[axis] > 1) {
      is_aligned &= isnormal(volume->spacing[axis]) && volume->spacing[axis] > 0;
      content *= volume->spacing[axis];
      outline->tolerance = fmin(outline->tolerance, IMAGE_TOLERANCE * fabs(volume->spacing[axis]));
    }
  }
  outline->tolerance = isfinite(outline->tolerance) ? outline->tolerance : 0;
  outline->cell_size = is_aligned ? pow(content, 1.0 / block->dimension) : 0;
}

isoslab_outline isoslab_outline_of(const isoslab_source_block *block) {
  isoslab_outline outline = {.low = {INFINITY, INFINITY, INFINITY},
                             .high = {-INFINITY, -INFINITY, -INFINITY},
                             .dimension = block->dimension};
  const isoslab_lattice *size = &block->lattice;
  if (block->point_count == 0)
    return outline;
  if (block->is_volume && !block->volume.positions) {
    for (uint32_t corner = 0; corner < 8; corner++) {
      const uint32_t index[3] = {corner & 1 ? size->nx - 1 : 0, corner & 2 ? size->ny - 1 : 0,
                                 corner & 4 ? size->nz - 1 : 0};
      include_point(block, isoslab_point_of(block, index), &outline);
    }
  } else {
    for (uint64_t point = 0; point < block->point_count; point++)
      include_point(block, point, &outline);
  }
  if (is_image(block))
    measure_image(block, &outline);
  else if (has_double_positions(block))
    for (int axis = 0; axis < 3; axis++)
      outline.tolerance =
          fmax(outline.tolerance, DOUBLE_TOLERANCE * fmax(-outline.low[axis], outline.high[axis]));
  return outline;
}
