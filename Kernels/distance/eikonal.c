/* Fast sweeping until nothing changes, on one rank or many.
 *
 * Ranks swap their faces after every sweep, so that all work at once. A stale face is only an upper
 * bound, as is every value on the way, and so cannot change where the sweeps end. */
#include "distance/eikonal.h"

#include <float.h>

isoslab_box isoslab_sweep_box(const isoslab_distance_job *job, int64_t slice_count) {
  static const int32_t sides[3] = {ISOSLAB_TILE_X, ISOSLAB_TILE_Y, ISOSLAB_TILE_Z};
  isoslab_box box = {.dims = {(int32_t)job->dims[0], (int32_t)job->dims[1], (int32_t)slice_count},
                     .has_below = job->first_slice > 0,
                     .has_above = job->first_slice + job->slice_count < job->dims[2],
                     .has_speeds = job->options.speed != NULL};
  for (int axis = 0; axis < 3; axis++) {
    box.tiles[axis] = (box.dims[axis] + sides[axis] - 1) / sides[axis];
    box.rates[axis] =
        job->dims[axis] > 1 ? (float)(job->unit / fabs(job->volume.spacing[axis])) : 1;
  }
  /* A little more, so that all that rounds to less than the maximum is kept. */
  box.limit = (float)fmin(job->options.maximum_distance / job->unit * (1 + 1e-6), FLT_MAX);
  return box;
}

uint32_t isoslab_begin_sweep(isoslab_solver *solver) {
  static const uint32_t cycle[8] = {0, 1, 3, 2, 6, 7, 5, 4};
  solver->job->report.sweep_count++;
  return cycle[solver->phase++ % 8];
}

void isoslab_sweep_from(isoslab_solver *solver, int end) {
  solver->phase = end == ISOSLAB_BELOW ? 0 : 4;
}

/* The number of sweeps is not known ahead, so progress only approaches its end. */
isoslab_status isoslab_sweep_progress(const isoslab_solver *solver) {
  const isoslab_distance_job *job = solver->job;
  double sweeps = (double)job->report.sweep_count / (double)job->context->report.slab_count;
  return isoslab_progress(job->worker, ISOSLAB_SEEDED + 0.8 * sweeps / (sweeps + 6));
}

void isoslab_finish_on_host(isoslab_solver *solver) {
  isoslab_finish_field(solver->job);
  isoslab_end_distance_stage(solver->job, &solver->job->report.finish_seconds);
}

static bool has_neighbours(const isoslab_distance_job *job) {
  return job->slice_count > 0 && job->slice_count < job->dims[2];
}

/* At one speed, ways are straight and a few sweeps are enough. Ranks need sweeps to stay in step.
 */
static bool suits_queue(const isoslab_distance_job *job) {
  return job->worker->device->kind == ISOSLAB_DEVICE_CPU && job->options.speed &&
         job->ranks.rank_count == 1;
}

void isoslab_state_eikonal_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                 isoslab_needs *needs) {
  if (job->slice_count == 0)
    return;
  if (has_neighbours(job)) {
    isoslab_box box = isoslab_sweep_box(job, 1);
    needs->blocks[ISOSLAB_DISTANCE_GHOSTS] = 3 * job->slice * sizeof(float);
    needs->blocks[ISOSLAB_DISTANCE_NEWS] = isoslab_layer_tiles(&box);
  }
  if (job->worker->gpu)
    isoslab_state_gpu_eikonal_needs(job, plan, needs);
  else if (suits_queue(job))
    isoslab_state_queue_eikonal_needs(job, needs);
  else if (job->worker->device->kind == ISOSLAB_DEVICE_CPU)
    isoslab_state_cpu_eikonal_needs(job, needs);
}

/* The rank that has this slice; -1 beyond the grid. */
static int owner_of(const isoslab_distance_job *job, int64_t slice) {
  for (int rank = 0; rank < job->ranks.rank_count; rank++)
    if (slice >= job->first_slices[rank] && slice < job->first_slices[rank + 1])
      return rank;
  return -1;
}

/* Copies another rank's slice to the ghost nodes at one end. Returns whether it can lower any
 * node. */
static bool take_face(isoslab_solver *solver, int end, const uint32_t *face, uint8_t *news) {
  const isoslab_distance_job *job = solver->job;
  const uint32_t *own = job->field + (end == ISOSLAB_BELOW ? 0 : job->node_count - job->slice);
  uint32_t *ghosts = solver->ghosts[end];
  const uint64_t width = (uint64_t)job->dims[0];
  bool has_news = false;
  memset(news, 0, isoslab_layer_tiles(&solver->box));
  for (uint64_t y = 0; y < (uint64_t)job->dims[1]; y++) {
    if (memcmp(ghosts + y * width, face + y * width, width * sizeof *face) == 0)
      continue;
    uint8_t *row_news = news + y / ISOSLAB_TILE_Y * (uint64_t)solver->box.tiles[0];
    for (uint64_t x = 0, i = y * width; x < width; x++, i++) {
      if (face[i] != ghosts[i] &&
          isoslab_float_from_bits(face[i] & ~ISOSLAB_FIXED) < isoslab_float_from_bits(own[i]))
        row_news[x / ISOSLAB_TILE_X] = has_news = true;
      ghosts[i] = face[i];
    }
  }
  return has_news;
}

static isoslab_status swap_faces(isoslab_solver *solver, const isoslab_sweeper *sweeper) {
  isoslab_distance_job *job = solver->job;
  const int peers[2] = {owner_of(job, job->first_slice - 1),
                        owner_of(job, job->first_slice + job->slice_count)};
  const uint64_t size = job->slice * sizeof(float);
  uint32_t *arrived = isoslab_distance_block(job, ISOSLAB_DISTANCE_GHOSTS);
  uint8_t *news = isoslab_distance_block(job, ISOSLAB_DISTANCE_NEWS);
  for (int end = ISOSLAB_BELOW; end <= ISOSLAB_ABOVE; end++) {
    const uint32_t *face = job->field + (end == ISOSLAB_BELOW ? job->node_count - job->slice : 0);
    int from = peers[end], to = peers[!end];
    if (from + to != 2 * job->ranks.rank) { /* callers are promised peers at equal distances */
      ISOSLAB_TRY(isoslab_exchange(job, to, face, size, -1, NULL, 0));
      to = -1;
    }
    ISOSLAB_TRY(isoslab_exchange(job, to, face, size, from, arrived, size));
    if (!solver->ghosts[end] || !take_face(solver, end, arrived, news))
      continue;
    if (!solver->is_dirty)
      isoslab_sweep_from(solver, end);
    solver->is_dirty = true;
    if (sweeper->wake)
      sweeper->wake(solver, end, news);
  }
  return ISOSLAB_OK;
}

/* Sweeps and exchanges slices until no rank has work left after an exchange. */
static isoslab_status sweep_together(isoslab_solver *solver, const isoslab_sweeper *sweeper) {
  isoslab_distance_job *job = solver->job;
  for (;;) {
    int64_t is_idle = !solver->is_dirty;
    ISOSLAB_TRY(isoslab_sweep_progress(solver));
    if (solver->is_dirty) {
      ISOSLAB_TRY(sweeper->relax(solver));
      isoslab_end_distance_stage(job, &job->report.solve_seconds);
      if (sweeper->fetch_faces)
        ISOSLAB_TRY(sweeper->fetch_faces(solver));
    }
    ISOSLAB_TRY(isoslab_agree(job, &is_idle, 1));
    if (!is_idle && has_neighbours(job))
      ISOSLAB_TRY(swap_faces(solver, sweeper));
    job->report.exchange_count++;
    isoslab_end_distance_stage(job, &job->report.exchange_seconds);
    if (is_idle)
      return ISOSLAB_OK;
  }
}

static const isoslab_sweeper *choose_sweeper(const isoslab_distance_job *job) {
  if (job->options.keep_on_device)
    return &isoslab_in_place_sweeper;
  if (job->worker->gpu)
    return job->provision.plan.unit_count < (uint64_t)job->slice_count ? &isoslab_slab_sweeper
                                                                       : &isoslab_resident_sweeper;
  if (suits_queue(job))
    return &isoslab_queue_sweeper;
  return job->worker->device->kind == ISOSLAB_DEVICE_CPU ? &isoslab_cpu_sweeper
                                                         : &isoslab_reference_sweeper;
}

isoslab_status isoslab_solve_eikonal(isoslab_distance_job *job) {
  const isoslab_sweeper *sweeper = choose_sweeper(job);
  isoslab_solver solver = {.job = job,
                           .box = isoslab_sweep_box(job, job->slice_count),
                           .is_dirty = job->slice_count > 0};
  if (has_neighbours(job)) {
    uint32_t *slices = isoslab_distance_block(job, ISOSLAB_DISTANCE_GHOSTS);
    for (uint64_t i = job->slice; i < 3 * job->slice; i++)
      slices[i] = ISOSLAB_UNREACHED;
    solver.ghosts[ISOSLAB_BELOW] = solver.box.has_below ? slices + job->slice : NULL;
    solver.ghosts[ISOSLAB_ABOVE] = solver.box.has_above ? slices + 2 * job->slice : NULL;
  }
  if (job->slice_count > 0 && sweeper->start)
    ISOSLAB_TRY(sweeper->start(&solver));
  if (job->ranks.rank_count > 1)
    ISOSLAB_TRY(sweep_together(&solver, sweeper));
  while (solver.is_dirty)
    ISOSLAB_TRY(sweeper->relax(&solver));
  isoslab_end_distance_stage(job, &job->report.solve_seconds);
  if (job->slice_count > 0)
    sweeper->finish(&solver);
  return ISOSLAB_OK;
}
