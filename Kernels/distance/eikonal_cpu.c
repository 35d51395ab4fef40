/* Sweeps over the whole grid on the CPU. The dirty tiles of each diagonal plane are visited at
 * once. */
#include "distance/cpu_tiles.h"

/* The dirty tiles of one diagonal plane. */
typedef struct level {
  const isoslab_solver *solver;
  isoslab_tile *tiles;
  uint32_t backwards;
  atomic_bool left_dirty;
} level;

static uint8_t *flag_of(const isoslab_solver *solver, isoslab_tile at) {
  uint8_t *flags = isoslab_distance_block(solver->job, ISOSLAB_DISTANCE_FLAGS);
  return flags + isoslab_tile_number(&solver->box, at);
}

static void mark_woken(level *task, isoslab_tile at) {
  *flag_of(task->solver, at) = (at.wakes & ISOSLAB_WAKES_ITSELF) != 0;
  for (uint32_t bit = 0; bit < 6; bit++)
    if (at.wakes >> bit & 1) {
      isoslab_tile other = at;
      other.index[bit / 2] += isoslab_neighbour_step(bit, task->backwards);
      __atomic_store_n(flag_of(task->solver, other), 1, __ATOMIC_RELAXED);
    }
  /* This sweep has already passed the tile and its three neighbours before it. */
  if (at.wakes & (ISOSLAB_WAKES_ITSELF | 1 | 4 | 16))
    isoslab_set_flag(&task->left_dirty);
}

static void visit_batch(void *user, uint64_t begin, uint64_t end) {
  level *task = user;
  isoslab_visit_tiles(task->solver, task->tiles + begin, end - begin, task->backwards);
  for (uint64_t i = begin; i < end; i++)
    mark_woken(task, task->tiles[i]);
}

static uint64_t list_dirty(const isoslab_solver *solver, int32_t sum, uint32_t backwards,
                           isoslab_tile *dirty) {
  const int32_t *tiles = solver->box.tiles;
  uint64_t count = 0;
  isoslab_index_range zs = isoslab_diagonal_range(sum, tiles[2], tiles[0] + tiles[1] - 2);
  for (int32_t k = zs.first; k < zs.first + zs.count; k++) {
    isoslab_index_range ys = isoslab_diagonal_range(sum - k, tiles[1], tiles[0] - 1);
    for (int32_t j = ys.first; j < ys.first + ys.count; j++) {
      dirty[count] = (isoslab_tile){.index = {isoslab_mirror(sum - j - k, tiles[0], backwards, 0),
                                              isoslab_mirror(j, tiles[1], backwards, 1),
                                              isoslab_mirror(k, tiles[2], backwards, 2)}};
      count += *flag_of(solver, dirty[count]);
    }
  }
  return count;
}

static isoslab_status sweep(isoslab_solver *solver) {
  isoslab_distance_job *job = solver->job;
  const int32_t *tiles = solver->box.tiles;
  isoslab_tile *dirty = isoslab_distance_block(job, ISOSLAB_DISTANCE_LEVEL);
  level task = {solver, dirty, isoslab_begin_sweep(solver), false};
  uint64_t threads = job->thread_count;
  for (int32_t sum = 0; sum < tiles[0] + tiles[1] + tiles[2] - 2; sum++) {
    uint64_t count = list_dirty(solver, sum, task.backwards, dirty);
    if (count == 0)
      continue;
    /* The batches have equal sizes, and each thread gets equally many. */
    uint64_t grain = isoslab_divide_up(
        count, isoslab_round_up(count, threads * ISOSLAB_TILE_LANES) / ISOSLAB_TILE_LANES);
    ISOSLAB_TRY(isoslab_sweep_progress(solver));
    isoslab_parallel_for(job->worker->team, count, grain < ISOSLAB_FEWEST_IN_BATCH ? 1 : grain,
                         visit_batch, &task);
    job->report.tile_visit_count += count;
  }
  solver->is_dirty = task.left_dirty;
  return ISOSLAB_OK;
}

static isoslab_status start(isoslab_solver *solver) {
  memset(flag_of(solver, (isoslab_tile){.index = {0, 0, 0}}), 1, isoslab_tile_count(&solver->box));
  return ISOSLAB_OK;
}

static void wake(isoslab_solver *solver, int end, const uint8_t *news) {
  uint8_t *flags = flag_of(
      solver, (isoslab_tile){.index = {0, 0, end == ISOSLAB_BELOW ? 0 : solver->box.tiles[2] - 1}});
  for (uint64_t i = 0; i < isoslab_layer_tiles(&solver->box); i++)
    flags[i] |= news[i];
}

void isoslab_state_cpu_eikonal_needs(const isoslab_distance_job *job, isoslab_needs *needs) {
  isoslab_box box = isoslab_sweep_box(job, job->slice_count);
  needs->blocks[ISOSLAB_DISTANCE_FLAGS] = isoslab_tile_count(&box);
  needs->blocks[ISOSLAB_DISTANCE_LEVEL] =
      (uint64_t)box.tiles[1] * (uint64_t)box.tiles[2] * sizeof(isoslab_tile);
}

const isoslab_sweeper isoslab_cpu_sweeper = {
    .start = start, .relax = sweep, .wake = wake, .finish = isoslab_finish_on_host};
