/* The cpu back end: the four steps on bit planes, each a parallel loop. */
#include "contour/classify.h"
#include "contour/cpu_loops.h"

enum { BLOCK_INSIDE = ISOSLAB_ENGINE_BLOCKS, BLOCK_LIVE, BLOCK_PREFIXES, BLOCK_TOTALS };

/* Samples between two looks at progress and cancellation. */
#define CLASSIFY_ROUND (UINT64_C(1) << 28)

static void state_needs(const isoslab_job *job, uint64_t layer_count, isoslab_needs *needs) {
  isoslab_grid grid = isoslab_largest_grid(job, layer_count);
  needs->is_impossible = !isoslab_set_spans(&grid, ISOSLAB_SPAN, ISOSLAB_GROUP_SPANS);
  isoslab_state_field_needs(job, &grid, needs);
  needs->blocks[BLOCK_INSIDE] = ISOSLAB_PLANE_SIZE(grid.sample_count);
  needs->blocks[BLOCK_LIVE] = grid.type >= ISOSLAB_FLOAT32 ? needs->blocks[BLOCK_INSIDE] : 0;
  needs->blocks[BLOCK_PREFIXES] =
      (uint64_t)grid.group_count * ISOSLAB_GROUP_SPANS * sizeof(uint32_t);
  needs->blocks[BLOCK_TOTALS] = 2 * (grid.group_count + UINT64_C(1)) * sizeof(uint64_t);
}

static void *block(const isoslab_station *station, int index) {
  return isoslab_block_data(station->blocks[index]);
}

static isoslab_cpu_task task_for(const isoslab_station *station, const isoslab_pass *pass,
                                 const isoslab_run *run) {
  return (isoslab_cpu_task){
      station->job,
      pass,
      isoslab_host_field(station, pass->slab),
      {block(station, BLOCK_INSIDE),
       block(station, station->masked == pass->slab->index + 1 ? BLOCK_LIVE : ISOSLAB_BLOCK_OWNED),
       block(station, BLOCK_PREFIXES), block(station, BLOCK_TOTALS)},
      run};
}

typedef struct classifying {
  const isoslab_station *station;
  const char *samples;
  uint64_t threshold, first;
  atomic_bool found_nan;
} classifying;

static void classify_range(void *user, uint64_t begin, uint64_t end) {
  classifying *task = user;
  isoslab_type type = task->station->job->volume.type;
  uint64_t first = task->first + begin, *plane = block(task->station, BLOCK_INSIDE);
  if (isoslab_classify(task->station->simd, type, task->samples + first * isoslab_type_size(type),
                       end - begin, task->threshold, plane + first / 64))
    atomic_store(&task->found_nan, true);
}

static isoslab_status classify(isoslab_station *station, const isoslab_pass *pass,
                               uint64_t threshold) {
  uint64_t count = pass->grid.sample_count, *plane = block(station, BLOCK_INSIDE);
  classifying task = {station, isoslab_host_field(station, pass->slab).samples, threshold, 0,
                      false};
  plane[count / 64] = plane[count / 64 + 1] = 0;
  for (; task.first < count; task.first += CLASSIFY_ROUND) {
    ISOSLAB_TRY(isoslab_count_progress(station, (double)task.first / (double)count));
    isoslab_parallel_for(station->worker->team, isoslab_min(count - task.first, CLASSIFY_ROUND),
                         UINT64_C(1) << 18, classify_range, &task);
  }
  station->found_nan = atomic_load(&task.found_nan);
  return ISOSLAB_OK;
}

typedef struct masking {
  const isoslab_station *station;
  const isoslab_grid *grid;
} masking;

static void find_live_cells(void *user, uint64_t begin, uint64_t end) {
  const masking *task = user;
  isoslab_word *live = block(task->station, BLOCK_LIVE);
  for (uint64_t index = begin; index < end; index++)
    live[index] = isoslab_live_word(task->grid, block(task->station, BLOCK_INSIDE),
                                    block(task->station, ISOSLAB_BLOCK_OWNED), index);
}

static isoslab_status count(isoslab_station *station, isoslab_pass *pass, const isoslab_slab *next,
                            isoslab_counts *counts) {
  (void)next;
  isoslab_team *team = station->worker->team;
  isoslab_grid *grid = &pass->grid;
  isoslab_set_spans(grid, ISOSLAB_SPAN, ISOSLAB_GROUP_SPANS);
  isoslab_load_host_field(station, pass->slab);
  ISOSLAB_TRY(classify(station, pass, grid->threshold));
  /* NaN is rare, so only a slab that has some pays for finding the cells that it spoils. */
  if (station->found_nan && station->masked != pass->slab->index + 1) {
    ISOSLAB_TRY(classify(station, pass, isoslab_number_threshold(grid->type)));
    isoslab_parallel_for(team, ISOSLAB_PLANE_SIZE(grid->sample_count) / sizeof(isoslab_word), 4096,
                         find_live_cells, &(masking){station, grid});
    station->masked = pass->slab->index + 1;
    ISOSLAB_TRY(classify(station, pass, grid->threshold));
  }
  grid->is_masked |= station->found_nan;
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_CLASSIFY);

  isoslab_cpu_task task = task_for(station, pass, NULL);
  isoslab_parallel_for(team, grid->group_count, 64, isoslab_count_loop(station->simd), &task);
  uint64_t *totals = block(station, BLOCK_TOTALS), sum = 0;
  totals[grid->group_count] = totals[2 * grid->group_count + 1] = 0;
  for (uint32_t i = 0; i < 2 * (grid->group_count + 1); i++) {
    uint64_t own = totals[i];
    totals[i] = sum;
    sum += own;
  }
  *counts = isoslab_sum_up(grid, &task.planes);
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_COUNT);
  return ISOSLAB_OK;
}

static void emit(isoslab_station *station, const isoslab_pass *pass, const isoslab_run *run,
                 isoslab_range_fn loop) {
  isoslab_cpu_task task = task_for(station, pass, run);
  isoslab_parallel_for(station->worker->team, run->count, ISOSLAB_EMIT_GRAIN, loop, &task);
  isoslab_end_stage(station->worker, ISOSLAB_STAGE_EMIT);
}

static void emit_points(isoslab_station *station, const isoslab_pass *pass,
                        const isoslab_run *run) {
  emit(station, pass, run, isoslab_point_loop(station->simd));
}

static void emit_triangles(isoslab_station *station, const isoslab_pass *pass,
                           const isoslab_run *run) {
  emit(station, pass, run, isoslab_triangle_loop(station->simd));
}

const isoslab_engine isoslab_cpu_engine = {state_needs, count, emit_points, emit_triangles};
