/* The cpu back end: the four steps on bit planes, each a parallel loop. */
#include "contour/cpu_loops.h"
#include "volume/classify.h"

enum {
  BLOCK_INSIDE = ISOSLAB_ENGINE_BLOCKS,
  BLOCK_LIVE,
  BLOCK_SOLID,
  BLOCK_PREFIXES,
  BLOCK_TOTALS
};

/* The spans in one range of the parallel loop, and between two checks of progress and
 * cancellation. */
#define CLASSIFY_GRAIN 2048
#define CLASSIFY_ROUND (UINT64_C(1) << 22)

/* Counts the words for the slab's spans, and for those beyond them that counting reads. */
static uint64_t word_count(const isoslab_grid *grid) {
  return (uint64_t)grid->group_count * ISOSLAB_GROUP_SPANS +
         grid->row_spans * (grid->ny + UINT64_C(1));
}

static void state_needs(const isoslab_job *job, uint64_t layer_count, isoslab_needs *needs) {
  isoslab_grid grid = isoslab_largest_grid(job, layer_count);
  needs->is_impossible = !isoslab_set_spans(&grid, ISOSLAB_SPAN, ISOSLAB_GROUP_SPANS);
  isoslab_state_field_needs(job, &grid, needs);
  needs->blocks[BLOCK_LIVE] =
      grid.type >= ISOSLAB_FLOAT32 ? ISOSLAB_PLANE_SIZE(grid.sample_count) : 0;
  needs->blocks[BLOCK_SOLID] = isoslab_tells_solid_from_live(&grid) ? needs->blocks[BLOCK_LIVE] : 0;
  needs->blocks[BLOCK_INSIDE] =
      isoslab_max(word_count(&grid) * sizeof(isoslab_word), needs->blocks[BLOCK_LIVE]);
  needs->blocks[BLOCK_PREFIXES] =
      ((uint64_t)grid.group_count * ISOSLAB_GROUP_SPANS + 1) * sizeof(uint32_t);
  needs->blocks[BLOCK_TOTALS] = 2 * (grid.group_count + UINT64_C(1)) * sizeof(uint64_t);
}

static void *block(const isoslab_worker_state *state, int index) {
  return isoslab_block_data(state->blocks[index]);
}

static isoslab_cpu_task task_for(const isoslab_worker_state *state, const isoslab_pass *pass,
                                 const isoslab_element_range *run) {
  bool has_nan = state->masked == pass->slab->index + 1;
  int solid = isoslab_tells_solid_from_live(&pass->grid) ? BLOCK_SOLID : BLOCK_LIVE;
  return (isoslab_cpu_task){state->job,
                            pass,
                            isoslab_host_field(state, pass->slab),
                            {block(state, BLOCK_INSIDE),
                             block(state, has_nan ? BLOCK_LIVE : ISOSLAB_BLOCK_OWNED),
                             block(state, has_nan ? solid : ISOSLAB_BLOCK_SHOWN),
                             block(state, BLOCK_PREFIXES), block(state, BLOCK_TOTALS)},
                            run};
}

typedef struct classifying {
  const isoslab_worker_state *state;
  const isoslab_pass *pass;
  const isoslab_grid *grid;
  const char *samples;
  uint64_t first; /* the first span of this round */
  atomic_bool found_nan;
} classifying;

static bool classify_samples(const classifying *task, uint64_t begin, uint64_t end,
                             uint64_t threshold, uint64_t *plane) {
  isoslab_type type = task->grid->type;
  return isoslab_classify(task->state->simd, type, task->samples + begin * isoslab_type_size(type),
                          end - begin, threshold, plane);
}

/* Classifies the samples as one flat run, for full aligned loads, and cuts that into spans. */
ISOSLAB_INLINE void classify_spans(classifying *task, uint64_t begin, uint32_t count) {
  const isoslab_grid grid = *task->grid;
  isoslab_word plane[CLASSIFY_GRAIN + 4], *words = block(task->state, BLOCK_INSIDE);
  uint64_t index = task->first + begin, last = index + count - 1;
  uint64_t row_start = grid.first * grid.slice + index / grid.row_spans * grid.nx,
           x = index % grid.row_spans * ISOSLAB_SPAN;
  uint64_t from = (row_start + x) / 64 * 64;
  uint64_t to = grid.first * grid.slice + last / grid.row_spans * grid.nx +
                last % grid.row_spans * ISOSLAB_SPAN + 64;
  to = isoslab_min(isoslab_round_up(to, 64), grid.sample_count);
  plane[(to - from) / 64] = plane[(to - from) / 64 + 1] = 0;
  if (classify_samples(task, from, to, grid.threshold, plane))
    atomic_store(&task->found_nan, true);
  for (; index <= last; x = 0, row_start += grid.nx)
    for (; x < grid.nx && index <= last; x += ISOSLAB_SPAN)
      words[index++] = isoslab_window(plane, row_start + x - from);
}

static isoslab_range_fn classify_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(classify_loop, classify_spans, classify_spans)

static isoslab_status classify(isoslab_worker_state *state, classifying *task) {
  const isoslab_grid *grid = task->grid;
  uint64_t count = (uint64_t)grid->row_spans * grid->ny * (grid->nz - grid->first);
  isoslab_word *words = block(state, BLOCK_INSIDE);
  memset(words + count, 0, (word_count(grid) - count) * sizeof *words);
  if (state->job->options->by_plane) {
    isoslab_classify_by_plane(state, task->pass, words);
    return ISOSLAB_OK;
  }
  for (task->first = 0; task->first < count; task->first += CLASSIFY_ROUND) {
    ISOSLAB_TRY(isoslab_count_progress(state, (double)task->first / (double)count));
    isoslab_parallel_for(state->worker->team, isoslab_min(count - task->first, CLASSIFY_ROUND),
                         CLASSIFY_GRAIN, classify_loop(state->simd), task);
  }
  return ISOSLAB_OK;
}

static void find_numbers(void *user, uint64_t begin, uint64_t end) {
  const classifying *task = user;
  uint64_t *plane = block(task->state, BLOCK_INSIDE);
  classify_samples(task, begin, end, isoslab_number_threshold(task->grid->type),
                   plane + begin / 64);
}

static void find_live_cells(void *user, uint64_t begin, uint64_t end) {
  const classifying *task = user;
  isoslab_word *live = block(task->state, BLOCK_LIVE);
  for (uint64_t index = begin; index < end; index++)
    live[index] = isoslab_live_word(task->grid, block(task->state, BLOCK_INSIDE),
                                    block(task->state, ISOSLAB_BLOCK_OWNED), index);
  isoslab_word *solid = block(task->state, BLOCK_SOLID);
  for (uint64_t index = begin; index < end && solid; index++)
    solid[index] = isoslab_live_word(task->grid, block(task->state, BLOCK_INSIDE),
                                     block(task->state, ISOSLAB_BLOCK_SHOWN), index);
}

static void look_for_nan(void *user, uint64_t begin, uint64_t end) {
  classifying *task = user;
  isoslab_word unused[CLASSIFY_GRAIN];
  if (classify_samples(task, begin, end, task->grid->threshold, unused))
    atomic_store(&task->found_nan, true);
}

/* Masks the cells that have a NaN corner. The block of inside bits serves meanwhile to mark the
 * samples that are not NaN. */
static void mask_nan(isoslab_worker_state *state, classifying *task) {
  uint64_t count = task->grid->sample_count, *plane = block(state, BLOCK_INSIDE);
  plane[count / 64] = plane[count / 64 + 1] = 0;
  isoslab_parallel_for(state->worker->team, count, UINT64_C(1) << 18, find_numbers, task);
  isoslab_parallel_for(state->worker->team, ISOSLAB_PLANE_SIZE(count) / sizeof *plane, 4096,
                       find_live_cells, task);
}

static isoslab_status count(isoslab_worker_state *state, isoslab_pass *pass,
                            const isoslab_slab *next, isoslab_counts *counts) {
  (void)next;
  isoslab_team *team = state->worker->team;
  isoslab_grid *grid = &pass->grid;
  isoslab_set_spans(grid, ISOSLAB_SPAN, ISOSLAB_GROUP_SPANS);
  isoslab_load_host_field(state, pass->slab);
  classifying samples = {state, pass, grid, isoslab_host_field(state, pass->slab).samples,
                         0,     false};
  ISOSLAB_TRY(classify(state, &samples));
  /* Only caps need the slice below to be checked for NaN. If there is none from this slice up,
   * every crossed edge has a live cell above it, unless flags hide that cell. */
  if (grid->is_capped && grid->type >= ISOSLAB_FLOAT32)
    isoslab_parallel_for(team, grid->first * grid->slice, CLASSIFY_GRAIN * UINT64_C(64),
                         look_for_nan, &samples);
  bool may_have_nan = atomic_load(&samples.found_nan) ||
                      (grid->has_flags && grid->first > 0 && grid->type >= ISOSLAB_FLOAT32 &&
                       !state->job->options->by_plane);
  /* NaN is rare, so only a slab that has some pays for finding the cells that it spoils. */
  if (may_have_nan && state->masked != pass->slab->index + 1) {
    mask_nan(state, &samples);
    state->masked = pass->slab->index + 1;
    ISOSLAB_TRY(classify(state, &samples));
  }
  grid->is_masked |= may_have_nan;
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_CLASSIFY);

  isoslab_cpu_task task = task_for(state, pass, NULL);
  isoslab_parallel_for(team, grid->group_count, 64, isoslab_count_loop(state->simd), &task);
  uint32_t *prefixes = block(state, BLOCK_PREFIXES);
  prefixes[(size_t)grid->group_count * ISOSLAB_GROUP_SPANS] = 0; /* for isoslab_next_group() */
  uint64_t *totals = block(state, BLOCK_TOTALS), sum = 0;
  totals[grid->group_count] = totals[2 * grid->group_count + 1] = 0;
  for (uint32_t i = 0; i < 2 * (grid->group_count + 1); i++) {
    uint64_t own = totals[i];
    totals[i] = sum;
    sum += own;
  }
  *counts = isoslab_sum_up(grid, &task.planes);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_COUNT);
  return ISOSLAB_OK;
}

static void emit(isoslab_worker_state *state, const isoslab_pass *pass,
                 const isoslab_element_range *run, isoslab_range_fn loop) {
  isoslab_cpu_task task = task_for(state, pass, run);
  isoslab_parallel_for(state->worker->team, run->count, ISOSLAB_EMIT_GRAIN, loop, &task);
  isoslab_end_stage(state->worker, ISOSLAB_STAGE_EMIT);
}

static void emit_points(isoslab_worker_state *state, const isoslab_pass *pass,
                        const isoslab_element_range *run) {
  emit(state, pass, run, isoslab_point_loop(state->simd));
}

static void emit_triangles(isoslab_worker_state *state, const isoslab_pass *pass,
                           const isoslab_element_range *run) {
  emit(state, pass, run, isoslab_triangle_loop(state->simd));
}

static isoslab_status list_slices(isoslab_worker_state *state, const isoslab_pass *pass,
                                  uint32_t first, uint32_t count, isoslab_slice_start *starts) {
  isoslab_planes planes = {.prefixes = (void *)state->blocks[BLOCK_PREFIXES]->data,
                           .totals = (void *)state->blocks[BLOCK_TOTALS]->data};
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t kind = 0; kind < 2; kind++)
      starts[i].counts[kind] = isoslab_slice_offset(&pass->grid, &planes, kind, first + i);
  return ISOSLAB_OK;
}

const isoslab_engine isoslab_cpu_engine = {state_needs, count, emit_points, emit_triangles,
                                           list_slices};
