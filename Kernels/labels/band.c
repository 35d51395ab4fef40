#include "labels/band.h"

#include "prepare/boxes.h"
#include "prepare/slicer.h"
#include "runtime/system.h"

#define HELD_SLICES (ISOSLAB_BAND_LAYERS + 3)
/* The source of a tile is at most one batch of the slicer, so a smaller tile never needs more. */
#define LARGEST_SOURCE (4 * ISOSLAB_MIB)
/* The whole image has all threads, or a GPU. */
#define LEAST_GAIN 4

enum { BLOCK_SOURCE = ISOSLAB_SLICER_BLOCKS, BLOCK_VALUES, BLOCK_TILES, BLOCK_MARKS };

static uint64_t count_of(const int64_t dims[3]) {
  return (uint64_t)(dims[0] * dims[1] * dims[2]);
}

static uint64_t tiles_along(const isoslab_label_image *image, int axis) {
  return isoslab_divide_up((uint64_t)image->recipe.result.dims[axis], ISOSLAB_TILE_SIDE);
}

/* The tile in the middle of the whole, where no face cuts the filters' reach short. */
static isoslab_recipe largest_tile(const isoslab_label_image *image) {
  isoslab_recipe tile = image->recipe;
  isoslab_volume *result = &tile.result;
  for (int axis = 0; axis < 3; axis++) {
    int64_t length = result->whole_dims[axis];
    result->dims[axis] = (int64_t)isoslab_min(axis < 2 ? ISOSLAB_TILE_SIDE : HELD_SLICES, length);
    result->start[axis] = result->whole_start[axis] + (length - result->dims[axis]) / 2;
  }
  tile.source.read = NULL;
  return tile;
}

static isoslab_needs needs_of(const isoslab_label_image *image) {
  const isoslab_recipe tile = largest_tile(image);
  const int64_t *whole = tile.result.whole_dims;
  const uint64_t side = (uint64_t)tile.steps.downsample;
  isoslab_needs needs = {0};
  isoslab_state_slicer_needs(&tile, &(isoslab_worker){0}, HELD_SLICES, &needs);
  needs.blocks[BLOCK_SOURCE] = count_of(isoslab_source_box(&tile).dims) * side * side * side;
  /* By the whole, so that the next label gets the same pages. */
  needs.blocks[BLOCK_VALUES] = (uint64_t)(whole[0] * whole[1]) * HELD_SLICES * sizeof(float);
  needs.blocks[BLOCK_MARKS] = tiles_along(image, 0) * tiles_along(image, 1);
  needs.blocks[BLOCK_TILES] = 2 * sizeof(uint32_t) * needs.blocks[BLOCK_MARKS];
  return needs;
}

uint64_t isoslab_band_cost(const isoslab_label_image *image) {
  const isoslab_needs needs = needs_of(image);
  uint64_t cost = 0;
  for (int i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
    cost += isoslab_working_cost(needs.blocks[i]);
  return needs.blocks[BLOCK_SOURCE] > LARGEST_SOURCE ? UINT64_MAX : cost;
}

isoslab_status isoslab_band_open(isoslab_context *context, const isoslab_label_image *image,
                                 const isoslab_region *region, uint64_t held_bytes,
                                 isoslab_band *band) {
  *band = (isoslab_band){.image = image, .region = region, .index = -1};
  const isoslab_needs needs = needs_of(image);
  for (int i = 0; i < ISOSLAB_MAX_BLOCKS; i++) {
    ISOSLAB_TRY(isoslab_budgeted_block(context, needs.blocks[i], held_bytes + band->held_bytes,
                                       &band->blocks[i]));
    band->held_bytes += isoslab_working_cost(needs.blocks[i]);
  }
  memset(isoslab_block_data(band->blocks[BLOCK_MARKS]), 0, needs.blocks[BLOCK_MARKS]);
  band->tiles = isoslab_block_data(band->blocks[BLOCK_TILES]);
  band->values = isoslab_block_data(band->blocks[BLOCK_VALUES]);
  return ISOSLAB_OK;
}

void isoslab_band_close(isoslab_band *band) {
  for (int i = 0; i < ISOSLAB_MAX_BLOCKS; i++)
    isoslab_block_release(band->blocks[i]);
}

static void find_tiles(isoslab_band *band, int64_t index) {
  const isoslab_recipe *recipe = &band->image->recipe;
  const isoslab_box box = isoslab_result_box(recipe);
  const int64_t side = recipe->steps.downsample, first = index * ISOSLAB_BAND_LAYERS - 1;
  /* The samples that stand in for those outside a cylinder move by up to two more. */
  const int64_t reach = isoslab_reach(&recipe->steps),
                margin = reach + (recipe->footprint.radius > 0 ? 4 : 2);
  band->index = index;
  band->first_slice = first > 0 ? first : 0;
  band->slice_count = (int64_t)isoslab_min(first + HELD_SLICES, box.dims[2]) - band->first_slice;
  band->tile_count = 0;
  int64_t corner[3];
  for (int axis = 0; axis < 3; axis++)
    corner[axis] = isoslab_crop_begin(recipe, axis) + box.start[axis] * side;
  uint8_t *marks = isoslab_block_data(band->blocks[BLOCK_MARKS]);
  uint32_t *tiles = isoslab_block_data(band->blocks[BLOCK_TILES]);
  const int64_t across = (int64_t)tiles_along(band->image, 0);
  const isoslab_run_list runs = isoslab_runs_of(band->region);
  uint64_t end = isoslab_first_run_from(&runs, corner[2] + (first + HELD_SLICES + reach) * side, 0);
  for (uint64_t i = isoslab_first_run_from(&runs, corner[2] + (first - reach) * side, 0); i < end;
       i++) {
    const isoslab_label_run run = isoslab_run_of(&runs, i);
    const int64_t ends[2][2] = {{run.begin, run.end - 1}, {run.y, run.y}};
    int64_t low[2], high[2];
    for (int axis = 0; axis < 2; axis++) {
      low[axis] = (ends[axis][0] - corner[axis]) / side - margin;
      low[axis] = low[axis] > 0 ? low[axis] / ISOSLAB_TILE_SIDE : 0;
      high[axis] =
          (int64_t)isoslab_min((ends[axis][1] - corner[axis]) / side + margin, box.dims[axis] - 1) /
          ISOSLAB_TILE_SIDE;
    }
    for (int64_t y = low[1]; y <= high[1]; y++)
      for (int64_t x = low[0]; x <= high[0]; x++)
        if (!marks[y * across + x]) {
          marks[y * across + x] = 1;
          tiles[2 * band->tile_count] = (uint32_t)x * ISOSLAB_TILE_SIDE;
          tiles[2 * band->tile_count++ + 1] = (uint32_t)y * ISOSLAB_TILE_SIDE;
        }
  }
  for (uint64_t i = 0; i < band->tile_count; i++)
    marks[tiles[2 * i + 1] / ISOSLAB_TILE_SIDE * across + tiles[2 * i] / ISOSLAB_TILE_SIDE] = 0;
}

bool isoslab_band_saves_work(isoslab_band *band) {
  const isoslab_recipe *recipe = &band->image->recipe, tile = largest_tile(band->image);
  uint64_t count = 0;
  for (int64_t index = 0; index * ISOSLAB_BAND_LAYERS + 1 < recipe->result.dims[2]; index++) {
    find_tiles(band, index);
    count += band->tile_count;
  }
  band->index = -1;
  return LEAST_GAIN * count * count_of(isoslab_working_box(&tile).dims) <
         count_of(isoslab_working_box(recipe).dims);
}

static isoslab_status filter_tile(const isoslab_band *band, isoslab_worker *worker,
                                  const uint32_t corner[2]) {
  const isoslab_volume *image = &band->image->recipe.result;
  int64_t start[3] = {corner[0], corner[1], band->first_slice}, dims[3] = {0, 0, band->slice_count};
  for (int axis = 0; axis < 2; axis++)
    dims[axis] = (int64_t)isoslab_min(ISOSLAB_TILE_SIDE, image->dims[axis] - start[axis]);
  for (int axis = 0; axis < 3; axis++)
    start[axis] += image->start[axis];
  isoslab_label_image tile = *band->image;
  ISOSLAB_TRY(isoslab_set_result(&tile.recipe, start, dims, &worker->fault));
  isoslab_take_from_store(&tile, band->region);
  isoslab_volume *source = &tile.recipe.source;
  void *samples = isoslab_block_data(band->blocks[BLOCK_SOURCE]);
  source->read(source->read_user, 0, source->dims[2], samples);
  source->read = NULL;
  source->samples = samples;
  source->component_count = 1;
  source->component = 0;

  isoslab_slicer *slicer = NULL;
  const void *made = NULL;
  isoslab_status status =
      isoslab_slicer_open(&tile.recipe, worker, band->blocks, (uint64_t)dims[2], &slicer);
  if (status == ISOSLAB_OK)
    status = isoslab_slicer_make(slicer, 0, dims[2], &made);
  float *values = isoslab_block_data(band->blocks[BLOCK_VALUES]);
  for (int64_t row = 0; status == ISOSLAB_OK && row < dims[1] * dims[2]; row++)
    memcpy(values + (row / dims[1] * image->dims[1] + corner[1] + row % dims[1]) * image->dims[0] +
               corner[0],
           (const float *)made + row * dims[0], (size_t)dims[0] * sizeof *values);
  isoslab_slicer_close(slicer);
  return status;
}

isoslab_status isoslab_band_load(isoslab_band *band, isoslab_worker *worker, int64_t index) {
  if (index == band->index)
    return ISOSLAB_OK;
  find_tiles(band, index);
  for (uint64_t i = 0; i < band->tile_count; i++)
    ISOSLAB_TRY(filter_tile(band, worker, band->tiles + 2 * i));
  return ISOSLAB_OK;
}
