/* The reference back end: floods the centres level by level, and fills every ball voxel by voxel.
 */
#include "thickness/thickness_job.h"

typedef struct plain_grid {
  const isoslab_ball_round *ball;
  const uint8_t *levels;
  uint8_t *reached; /* the highest level at which each centre joins the inlet */
  uint32_t *stack, height;
} plain_grid;

#define FOR_EACH_VOXEL(at, low, high)                                                              \
  for ((at)[2] = (low)[2]; (at)[2] < (high)[2]; ++(at)[2])                                         \
    for ((at)[1] = (low)[1]; (at)[1] < (high)[1]; ++(at)[1])                                       \
      for ((at)[0] = (low)[0]; (at)[0] < (high)[0]; ++(at)[0])

static const uint32_t origin[3] = {0, 0, 0};

static uint64_t byte_of(const isoslab_ball_round *ball, const uint32_t at[3]) {
  return ((uint64_t)at[2] * ball->dims[1] + at[1]) * 32 * ball->row_words + at[0];
}

static bool is_on(const isoslab_ball_round *ball, const uint32_t at[3], uint32_t faces) {
  for (int face = 0; face < 6; ++face)
    if (faces >> face & 1 && at[face / 2] == (face % 2 ? ball->dims[face / 2] - 1 : 0))
      return true;
  return false;
}

static void reach(plain_grid *grid, const uint32_t at[3], uint32_t level) {
  const uint32_t *dims = grid->ball->dims;
  if (at[0] >= dims[0] || at[1] >= dims[1] || at[2] >= dims[2])
    return;
  const uint64_t byte = byte_of(grid->ball, at);
  if (grid->reached[byte] || grid->levels[byte] < level)
    return;
  grid->reached[byte] = (uint8_t)level;
  grid->stack[grid->height++] = (at[2] * dims[1] + at[1]) * dims[0] + at[0];
}

static void reach_neighbours(plain_grid *grid, const uint32_t at[3], uint32_t level) {
  for (int side = 0; side < 6; ++side) {
    uint32_t next[3] = {at[0], at[1], at[2]};
    next[side / 2] += side % 2 ? 1 : -1U;
    reach(grid, next, level);
  }
}

static void flood(plain_grid *grid, uint32_t level) {
  const uint32_t *dims = grid->ball->dims;
  uint32_t at[3];
  FOR_EACH_VOXEL(at, origin, dims) {
    if (is_on(grid->ball, at, grid->ball->inlet))
      reach(grid, at, level);
    if (grid->reached[byte_of(grid->ball, at)])
      reach_neighbours(grid, at, level);
  }
  while (grid->height > 0) {
    const uint32_t voxel = grid->stack[--grid->height], row = voxel / dims[0];
    reach_neighbours(grid, (uint32_t[]){voxel % dims[0], row % dims[1], row / dims[1]}, level);
  }
}

static void fill_ball(const thickness_job *job, const uint32_t centre[3], uint8_t level,
                      uint8_t *image) {
  const isoslab_ball_round *ball = &job->ball;
  uint32_t low[3], high[3], at[3];
  for (int axis = 0; axis < 3; ++axis) {
    uint32_t extent = 0;
    while (ball->weights[axis] * (extent + 1) * (extent + 1) < job->limits[level])
      ++extent;
    low[axis] = centre[axis] > extent ? centre[axis] - extent : 0;
    high[axis] = (uint32_t)isoslab_min(centre[axis] + extent + 1, ball->dims[axis]);
  }
  FOR_EACH_VOXEL(at, low, high) {
    int64_t square = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int64_t offset = (int64_t)at[axis] - centre[axis];
      square += ball->weights[axis] * offset * offset;
    }
    if (square < job->limits[level] && image[byte_of(ball, at)] < level)
      image[byte_of(ball, at)] = level;
  }
}

static isoslab_status fill_pores(thickness_job *job, isoslab_worker *worker, int filling,
                                 const uint8_t *centres) {
  const uint8_t *levels = isoslab_thickness_block(job, THICKNESS_LEVELS);
  uint8_t *image =
      memset(isoslab_thickness_block(job, THICKNESS_IMAGE), 0, isoslab_padded_voxels(job));
  uint32_t at[3];
  FOR_EACH_VOXEL(at, origin, job->ball.dims) {
    const uint8_t level = centres[byte_of(&job->ball, at)];
    if (at[0] == 0)
      ISOSLAB_TRY(isoslab_progress(worker, ISOSLAB_POLL));
    if (level)
      fill_ball(job, at, level, image);
    if (filling == ISOSLAB_FROM_INLET)
      job->counts[level][ISOSLAB_AT_OUTLET] += is_on(&job->ball, at, job->ball.outlet);
  }
  for (uint64_t byte = 0; byte < isoslab_padded_voxels(job); ++byte) {
    image[byte] = levels[byte] ? image[byte] : 0;
    ++job->counts[image[byte]][filling];
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_open_plainly(thickness_job *job, isoslab_worker *worker) {
  plain_grid grid = {&job->ball, isoslab_thickness_block(job, THICKNESS_LEVELS),
                     isoslab_thickness_block(job, THICKNESS_PLANES), (uint32_t *)job->scan->field,
                     0};
  memset(grid.reached, 0, isoslab_padded_voxels(job));
  for (uint32_t level = job->level_count; level > 0; --level) {
    ISOSLAB_TRY(isoslab_progress(worker, 0.5 - 0.5 * level / job->level_count));
    flood(&grid, level);
  }
  ISOSLAB_TRY(fill_pores(job, worker, ISOSLAB_FROM_INLET, grid.reached));
  return fill_pores(job, worker, ISOSLAB_ANYWHERE, grid.levels);
}
