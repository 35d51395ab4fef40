/* Cuts a job into slabs, and prepares on the host what a slab needs besides its samples. */
#include "contour/contour_job.h"

static int64_t lesser(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b) {
  return a > b ? a : b;
}

isoslab_grid isoslab_largest_grid(const isoslab_job *job, uint64_t layer_count) {
  isoslab_grid grid = job->grid;
  grid.nz = (uint32_t)lesser((int64_t)layer_count + 3, job->halo_end - job->halo_begin);
  grid.sample_count = grid.nz * grid.slice;
  grid.stop = (uint32_t)layer_count;
  return grid;
}

isoslab_slab isoslab_cut_slab(const isoslab_job *job, uint64_t layer_count, uint64_t index) {
  const isoslab_volume *volume = &job->volume;
  int64_t begin = job->begin + (int64_t)(index * layer_count);
  int64_t end = lesser(begin + (int64_t)layer_count, job->end);
  int64_t held = greater(begin - 1, job->halo_begin), held_end = lesser(end + 2, job->halo_end);
  isoslab_slab slab = {.index = index, .held_begin = held, .stride = 1, .grid = job->grid};
  isoslab_grid *grid = &slab.grid;
  grid->nz = (uint32_t)(held_end - held);
  grid->sample_count = grid->nz * grid->slice;
  grid->first = (uint32_t)(begin - held);
  grid->stop = (uint32_t)(end - held);
  grid->bottom = (uint32_t)greater(job->bottom - held, 0);
  grid->top = (uint32_t)(lesser(job->top, held_end - 1) - held);
  grid->point_stop = grid->stop + (end == job->top);
  grid->oz += (uint32_t)held;
  if (volume->samples) {
    slab.stride = (size_t)volume->component_count;
    slab.samples = (const char *)volume->samples +
                   ((uint64_t)held * grid->slice * slab.stride + volume->component) *
                       isoslab_type_size(volume->type);
  }
  return slab;
}

bool isoslab_set_spans(isoslab_grid *grid, uint32_t span_length, uint32_t group_spans) {
  grid->row_spans = (uint32_t)isoslab_divide_up(grid->nx, span_length);
  uint64_t span_count = (uint64_t)grid->row_spans * grid->ny * (grid->stop - grid->first + 1);
  grid->span_count = (uint32_t)span_count;
  grid->group_count = grid->span_count / group_spans + 1;
  return span_count < INT32_MAX;
}

const void *isoslab_slab_positions(const isoslab_job *job, const isoslab_slab *slab, int axis) {
  const isoslab_volume *volume = &job->volume;
  size_t skipped = (size_t)slab->held_begin * isoslab_type_size(volume->position_type);
  if (volume->positions)
    return (const char *)volume->positions + 3 * slab->grid.slice * skipped;
  return volume->coordinates[axis] && axis == 2 ? (const char *)volume->coordinates[2] + skipped
                                                : volume->coordinates[axis];
}

void isoslab_state_flag_needs(const isoslab_grid *grid, isoslab_needs *needs) {
  if (grid->has_flags)
    needs->blocks[ISOSLAB_BLOCK_SHOWN] = needs->blocks[ISOSLAB_BLOCK_OWNED] =
        ISOSLAB_PLANE_SIZE(grid->sample_count);
}

void isoslab_state_field_needs(const isoslab_job *job, const isoslab_grid *grid,
                               isoslab_needs *needs) {
  isoslab_state_flag_needs(grid, needs);
  if (job->options->by_plane || (job->volume.samples && job->volume.component_count > 1))
    needs->blocks[ISOSLAB_BLOCK_PACKED] = grid->sample_count * isoslab_type_size(job->volume.type);
}

void isoslab_load_host_field(isoslab_worker_state *state, const isoslab_slab *slab) {
  isoslab_load_flags(state, slab);
  if (state->job->options->by_plane && state->worker->device->kind == ISOSLAB_DEVICE_REFERENCE)
    isoslab_fill_distances(state, slab);
  if (slab->stride > 1 && state->loaded != slab->index + 1)
    isoslab_parallel_gather(state->worker->team, state->blocks[ISOSLAB_BLOCK_PACKED]->data,
                            slab->samples, slab->grid.sample_count,
                            isoslab_type_size(state->job->volume.type), slab->stride);
  state->loaded = slab->index + 1;
}

isoslab_field isoslab_host_field(const isoslab_worker_state *state, const isoslab_slab *slab) {
  const isoslab_job *job = state->job;
  return (isoslab_field){
      job->options->by_plane || slab->stride > 1 ? state->blocks[ISOSLAB_BLOCK_PACKED]->data
                                                 : slab->samples,
      {isoslab_slab_positions(job, slab, 0), isoslab_slab_positions(job, slab, 1),
       isoslab_slab_positions(job, slab, 2)},
      isoslab_block_data(state->blocks[ISOSLAB_BLOCK_SHOWN]),
      job->table};
}
