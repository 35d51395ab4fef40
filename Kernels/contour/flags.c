/* Finds, on the host, the cells that flags or unusable positions keep from emitting. */
#include "contour/contour_job.h"

/* A usable position is not NaN, and is so small that differences of positions cannot overflow. */
static bool are_usable(const isoslab_volume *volume, const void *values, uint64_t begin,
                       uint64_t end) {
  unsigned usable = 1;
  for (uint64_t i = begin; i < end && volume->position_type == ISOSLAB_FLOAT32; i++)
    usable &= isoslab_is_finite_float(2 * ((const float *)values)[i]);
  for (uint64_t i = begin; i < end && volume->position_type == ISOSLAB_FLOAT64; i++)
    usable &= isoslab_is_finite_double(2 * ((const double *)values)[i]);
  return usable;
}

static bool is_flagged_or_unplaced(const isoslab_job *job, uint64_t at) {
  const isoslab_volume *volume = &job->volume;
  if (volume->point_flags && volume->point_flags[at] & ISOSLAB_POINT_HIDDEN)
    return true;
  if (!job->has_unplaced)
    return false;
  if (volume->positions)
    return !are_usable(volume, volume->positions, 3 * at, 3 * at + 3);
  const uint64_t index[3] = {at % job->grid.nx, at / job->grid.nx % job->grid.ny,
                             at / job->grid.slice};
  for (int axis = 0; axis < 3; axis++)
    if (!are_usable(volume, volume->coordinates[axis], index[axis], index[axis] + 1))
      return true;
  return false;
}

bool isoslab_is_hidden_sample(const isoslab_job *job, uint64_t at) {
  return is_flagged_or_unplaced(job, at) ||
         (isoslab_has_footprint(job) &&
          !isoslab_is_within(job->recipe->footprint, (int64_t)(at % job->grid.nx),
                             (int64_t)(at / job->grid.nx % job->grid.ny)));
}

typedef struct survey {
  const isoslab_volume *volume;
  const void *values;
  atomic_bool found;
} survey;

static void survey_range(void *user, uint64_t begin, uint64_t end) {
  survey *task = user;
  if (!are_usable(task->volume, task->values, begin, end))
    atomic_store(&task->found, true);
}

void isoslab_survey_positions(isoslab_context *context, isoslab_job *job) {
  const isoslab_volume *volume = &job->volume;
  if (job->grid.layout == ISOSLAB_LAYOUT_IMAGE ||
      (volume->handle && volume->handle == context->placed_handle))
    return;
  survey task = {volume, volume->positions, false};
  for (int axis = 0; axis < (volume->positions ? 1 : 3); axis++) {
    task.values = volume->positions ? volume->positions : volume->coordinates[axis];
    isoslab_parallel_for(context->workers->team,
                         volume->positions ? 3 * job->grid.slice * volume->dims[2]
                                           : (uint64_t)volume->dims[axis],
                         UINT64_C(1) << 16, survey_range, &task);
  }
  job->has_unplaced = atomic_load(&task.found);
  job->grid.has_flags |= job->has_unplaced;
  job->grid.is_masked |= job->has_unplaced;
  context->placed_handle = job->has_unplaced ? 0 : volume->handle;
}

typedef struct flagging {
  const isoslab_job *job;
  const isoslab_grid *grid;
  uint64_t first_sample;     /* of the slab, within the volume */
  const uint8_t *cell_flags; /* from the slab's first cell on */
  uint64_t *shown, *owned;
} flagging;

static unsigned any_flags(const uint8_t *flags, uint64_t count) {
  uint8_t all = 0;
  for (uint64_t i = 0; i < count; i++)
    all |= flags[i];
  return all;
}

static bool may_have_hidden_corners(const flagging *task, uint64_t at, uint64_t cell_count) {
  const uint8_t *flags = task->job->volume.point_flags;
  unsigned all = 0;
  for (uint32_t row = 0; row < 4 && flags; row++)
    all |= any_flags(flags + task->first_sample + at + isoslab_step_offset(task->grid, 2 * row),
                     cell_count + 1);
  return all & ISOSLAB_POINT_HIDDEN || task->job->has_unplaced;
}

static bool has_hidden_corner(const flagging *task, uint64_t at) {
  for (uint32_t corner = 0; corner < 8; corner++)
    if (is_flagged_or_unplaced(task->job,
                               task->first_sample + at + isoslab_step_offset(task->grid, corner)))
      return true;
  return false;
}

/* Cells of one row, from sample `at` on. Most rows have no flag set, and are passed over fast. */
static void flag_cells(const flagging *task, uint64_t at, const uint8_t *flags, uint64_t count) {
  bool check_corners = may_have_hidden_corners(task, at, count);
  if (!check_corners && !(flags && any_flags(flags, count)))
    return;
  for (uint64_t i = 0; i < count; i++, at++) {
    unsigned own = flags ? flags[i] : 0;
    bool is_hidden = own & (ISOSLAB_CELL_HIDDEN | ISOSLAB_CELL_REFINED) ||
                     (check_corners && has_hidden_corner(task, at));
    task->shown[at / 64] &= ~((uint64_t)is_hidden << at % 64);
    task->owned[at / 64] &= ~((uint64_t)(is_hidden || own & ISOSLAB_CELL_DUPLICATE) << at % 64);
  }
}

static void flag_words(void *user, uint64_t begin, uint64_t end) {
  const flagging *task = user;
  const isoslab_grid *grid = task->grid;
  memset(task->shown + begin, 0xff, (end - begin) * sizeof *task->shown);
  for (uint64_t i = begin; i < end && isoslab_has_footprint(task->job); i++)
    task->shown[i] = isoslab_footprint_word(grid, task->job->recipe->footprint, i);
  memcpy(task->owned + begin, task->shown + begin, (end - begin) * sizeof *task->owned);
  uint64_t stop = isoslab_min(64 * end, grid->sample_count - grid->slice);
  for (uint64_t at = 64 * begin; at < stop; at += grid->nx - at % grid->nx) {
    uint32_t x = at % grid->nx, y = at / grid->nx % grid->ny, z = at / grid->slice;
    if (x + 1 < grid->nx && y + 1 < grid->ny)
      flag_cells(task, at,
                 task->cell_flags ? task->cell_flags + isoslab_cell_index(grid, x, y, z) : NULL,
                 isoslab_min(grid->nx - 1 - x, stop - at));
  }
}

bool isoslab_load_flags(isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_grid *grid = &slab->grid;
  if (!grid->has_flags || state->flagged == slab->index + 1)
    return false;
  state->flagged = slab->index + 1;
  const isoslab_volume *volume = &state->job->volume;
  uint32_t held = (uint32_t)slab->held_begin;
  flagging task = {state->job,
                   grid,
                   held * grid->slice,
                   volume->cell_flags ? volume->cell_flags + isoslab_cell_index(grid, 0, 0, held)
                                      : NULL,
                   isoslab_block_data(state->blocks[ISOSLAB_BLOCK_SHOWN]),
                   isoslab_block_data(state->blocks[ISOSLAB_BLOCK_OWNED])};
  isoslab_parallel_for(state->worker->team, ISOSLAB_PLANE_SIZE(grid->sample_count) / 8, 4096,
                       flag_words, &task);
  return true;
}
