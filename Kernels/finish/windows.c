/* Cuts the surfaces into windows of cell layers, and smooths and simplifies each.
 *
 * The mesh is sound after every window. Smoothing moves the points near the top only for the time
 * being, and the next window starts from there. Simplifying stays below those, and goes over the
 * last layers again. */
#include "finish/cavities.h"
#include "finish/finisher.h"
#include "finish/smooth.h"
#include "simplify/borders.h"

#include <math.h>

#define SIMPLIFIED_AGAIN 7 /* layers */
#define ROUNDING 0.25      /* of a height, in any arithmetic */

uint32_t isoslab_window_points = 650000;

/* How far from its own height a point's triangles reach, once smoothing has moved them. */
static double reach_of(const isoslab_finisher *own) {
  const isoslab_vector_double axis = own->heights.axis;
  return ROUNDING + (own->options.smooth_steps > 0
                         ? 1 + own->voxel * sqrt(isoslab_dot_double(axis, axis))
                         : 0);
}

/* The layers around a point that decide where smoothing takes it. */
static double halo_of(const isoslab_finisher *own) {
  return own->options.smooth_steps > 0 ? reach_of(own) + ceil(0.6 * sqrt(own->options.smooth_steps))
                                       : 0;
}

/* The heights of a window whose layers are complete up to `top`. */
typedef struct window {
  double top, settled, high, final, kept;
} window;

static window window_below(const isoslab_finisher *own, double top) {
  window found = {.top = top, .settled = top - halo_of(own)};
  found.high = found.settled - reach_of(own);
  found.final = found.high - (isoslab_simplifies(own) ? SIMPLIFIED_AGAIN + 2 * ROUNDING : 0);
  found.kept = fmin(found.final, found.settled - halo_of(own));
  return found;
}

double isoslab_window_overlap(const isoslab_finisher *own) {
  return 2 - window_below(own, 0).kept;
}

uint64_t isoslab_most_held(const isoslab_finisher *own) {
  return isoslab_max(isoslab_window_points,
                     4 * isoslab_min(own->options.target_triangles, UINT32_MAX));
}

static const uint8_t *patches_of(const isoslab_finisher *own, const isoslab_store *store) {
  return own->has_patches ? (const uint8_t *)store->columns[own->column_count - 1].data : NULL;
}

/* Labels that share their walls branch wherever the labels on either side change. */
static const uint32_t *groups_of(const isoslab_finisher *own, const isoslab_store *store) {
  return own->sides == 1 ? ISOSLAB_STORED(store, uint32_t, SURFACES) : NULL;
}

static const uint32_t *raw_triangles(const isoslab_store *store) {
  const uint32_t *raw = ISOSLAB_STORED(store, uint32_t, RAW_TRIANGLES);
  return raw ? raw : ISOSLAB_STORED(store, uint32_t, TRIANGLES);
}

/* ---- Smoothing ---- */

typedef struct locking {
  const isoslab_finisher *own;
  uint8_t *locks;
  double high;
} locking;

static void lock_beyond(void *user, uint64_t begin, uint64_t end) {
  const locking task = *(const locking *)user;
  const void *points = ISOSLAB_STORED(&task.own->store, void, RAW_PLACES);
  for (uint64_t point = begin; point < end; point++) {
    const double height = isoslab_height_of(task.own, points, point);
    task.locks[point] = height < task.own->front.settled || height >= task.high;
  }
}

/* It stands in for the voxel of a grid that has none. */
static double mean_edge(const isoslab_finisher *own) {
  const uint32_t *ids = raw_triangles(&own->store);
  const void *points = ISOSLAB_STORED(&own->store, void, PLACES);
  double sum = 0;
  for (size_t i = 0; i < 3 * (size_t)own->store.counts[1]; i++) {
    const isoslab_vector_double edge = isoslab_minus_double(
        isoslab_place_of(points, own->has_double_points, ids[i]),
        isoslab_place_of(points, own->has_double_points, ids[i % 3 == 2 ? i - 2 : i + 1]));
    sum += sqrt(isoslab_dot_double(edge, edge));
  }
  return sum / (3.0 * own->store.counts[1]);
}

/* Other grids than images are whole in the store, so their caps show their box. */
static isoslab_enclosure box_of(const isoslab_finisher *own) {
  if (own->voxel > 0 || !own->has_patches || !own->has_flat_caps)
    return own->box;
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (uint32_t point = 0; point < own->store.counts[0]; point++) {
    const isoslab_vector_double place =
        isoslab_place_of(ISOSLAB_STORED(&own->store, void, PLACES), own->has_double_points, point);
    const double parts[3] = {place.x, place.y, place.z};
    for (int axis = 0; axis < 3; axis++) {
      low[axis] = isoslab_smaller_double(low[axis], parts[axis]);
      high[axis] = isoslab_larger_double(high[axis], parts[axis]);
    }
  }
  return isoslab_enclosure_of_caps(low, high, patches_of(own, &own->store), own->store.counts[1]);
}

typedef struct halo_search {
  const isoslab_finisher *own;
  uint64_t first;
} halo_search;

static void search_for_halo(void *user, uint64_t begin, uint64_t end) {
  halo_search *task = user;
  const isoslab_finisher *own = task->own;
  const uint32_t *ids = raw_triangles(&own->store);
  const void *points = ISOSLAB_STORED(&own->store, void, PLACES);
  const double low = own->front.settled - halo_of(own);
  uint64_t corner = 3 * begin;
  if (begin > __atomic_load_n(&task->first, __ATOMIC_RELAXED))
    return;
  while (corner < 3 * end && isoslab_height_of(own, points, ids[corner]) < low)
    corner++;
  if (corner < 3 * end)
    isoslab_atomic_wide_min(&task->first, corner / 3);
}

/* The triangles before this one are in the store only for the simplifier. */
static uint32_t first_smoothed_triangle(const isoslab_finisher *own) {
  halo_search task = {own, own->store.counts[1]};
  isoslab_parallel_for(isoslab_team_of(own), own->store.counts[1], ISOSLAB_FINISH_GRAIN,
                       search_for_halo, &task);
  return (uint32_t)task.first;
}

static isoslab_status smooth(isoslab_finisher *own, double top, double progress_to) {
  const isoslab_store *store = &own->store;
  const size_t size = store->columns[ISOSLAB_STORED_PLACES].element_size;
  const bool is_whole = own->front.window_count == 0 && top == INFINITY;
  const uint32_t first = first_smoothed_triangle(own), count = store->counts[1] - first;
  const uint8_t *patches = patches_of(own, store);
  const uint32_t *groups = groups_of(own, store);
  if (count > own->front.smoothing_room)
    own->front.smoothing_room = (uint32_t)isoslab_min(count + count / 16, store->room[1]);
  isoslab_smoothing job = {.points = ISOSLAB_STORED(store, void, RAW_PLACES),
                           .has_double_points = own->has_double_points,
                           .point_count = store->counts[0],
                           .triangles = raw_triangles(store) + 3 * (size_t)first,
                           .triangle_count = count,
                           .patches = patches ? patches + first : NULL,
                           .groups = groups ? groups + first : NULL,
                           .has_curved_caps = !own->has_flat_caps,
                           .groups_may_cross = own->may_cross,
                           .step_count = own->options.smooth_steps,
                           .limit = own->voxel > 0 ? own->voxel : mean_edge(own),
                           .box = box_of(own),
                           .result = ISOSLAB_STORED(store, void, PLACES),
                           .room = {store->room[0], own->front.smoothing_room},
                           .held_host_bytes = own->held_bytes,
                           .progress_from = own->progress,
                           .progress_to = progress_to};
  own->progress = progress_to;
  if (is_whole)
    return isoslab_smooth(own->context, &job);
  isoslab_block *block;
  ISOSLAB_TRY(
      isoslab_budgeted_block(own->context, store->room[0] * (size + 1), own->held_bytes, &block));
  locking task = {.own = own,
                  .locks = (uint8_t *)block->data + store->room[0] * size,
                  .high = top - reach_of(own)};
  isoslab_parallel_for(isoslab_team_of(own), job.point_count, ISOSLAB_FINISH_GRAIN, lock_beyond,
                       &task);
  isoslab_parallel_gather(isoslab_team_of(own), block->data, job.result, job.point_count * size, 1,
                          1);
  job.start = block->data;
  job.locks = task.locks;
  job.held_host_bytes += isoslab_working_cost(block->size);
  const isoslab_status status = isoslab_smooth(own->context, &job);
  isoslab_block_release(block);
  return status;
}

/* ---- Simplifying ---- */

/* A piece's open borders stay as they are, so that it still meets its neighbours. */
static void lock_borders(const isoslab_finisher *own, isoslab_simplification *job, void *memory) {
  uint32_t *marks = memory;
  isoslab_mark_borders(isoslab_team_of(own), job->input, job->input_count, marks, job->point_count);
  uint8_t *locks = memory;
  for (uint32_t point = 0; point < job->point_count; point++)
    locks[point] = marks[point] != 0;
  job->locks = locks;
}

/* `slab` is NULL for the whole store. */
static isoslab_status simplify(isoslab_finisher *own, const isoslab_store *store,
                               const double slab[2], double progress_to) {
  isoslab_simplification job = {.points = ISOSLAB_STORED(store, void, PLACES),
                                .has_double_points = own->has_double_points,
                                .point_count = store->counts[0],
                                .input = raw_triangles(store),
                                .input_count = store->counts[1],
                                .triangles = ISOSLAB_STORED(store, uint32_t, TRIANGLES),
                                .triangle_count = store->counts[1],
                                .patches = patches_of(own, store),
                                .groups = groups_of(own, store),
                                .input_patches = patches_of(own, store),
                                .input_groups = groups_of(own, store),
                                .groups_may_cross = own->may_cross,
                                .errors = ISOSLAB_STORED(store, float, ERRORS),
                                .error_bound = own->front.error_bound,
                                .tolerance = slab ? own->tolerance
                                                  : own->options.simplify * isoslab_unit_of(own),
                                .held_host_bytes = own->held_bytes,
                                .progress_from = own->progress,
                                .progress_to = progress_to};
  own->progress = progress_to;
  if (store->counts[1] == 0)
    return ISOSLAB_OK;
  const isoslab_vector_double first = isoslab_place_of(job.points, job.has_double_points, 0);
  memcpy(job.origin, own->voxel > 0 ? own->origin : &first.x, sizeof job.origin);
  const bool has_errors = store == &own->held, has_twins = !slab && own->sides > 1;
  const uint64_t size = store->room[0] * sizeof(uint32_t);
  isoslab_block *block;
  ISOSLAB_TRY(isoslab_budgeted_block(
      own->context, has_errors || has_twins || own->is_piece ? 2 * size + store->room[1] : 0,
      own->held_bytes, &block));
  job.held_host_bytes += block ? isoslab_working_cost(block->size) : 0;
  if (block && has_errors)
    job.input_errors = memcpy(block->data, job.errors, job.point_count * sizeof *job.errors);
  if (block && own->is_piece)
    lock_borders(own, &job, block->data + size);
  if (block && has_twins) {
    uint8_t *doubled = (uint8_t *)block->data + 2 * size;
    for (uint32_t i = 0; i < job.triangle_count; i++)
      doubled[i] = isoslab_side_count(ISOSLAB_STORED(store, uint32_t, SURFACES)[i]) > 1;
    job.doubled = doubled;
  }
  if (slab) {
    memcpy(job.axis, &own->heights.axis, sizeof job.axis);
    job.low = slab[0] + own->heights.offset;
    job.high = slab[1] + own->heights.offset;
  }
  const isoslab_status status =
      slab ? isoslab_simplify_window(own->context, &job)
           : isoslab_simplify_whole(own->context, &job, own->options.target_triangles);
  own->front.error_bound = job.error_bound;
  isoslab_block_release(block);
  return status;
}

/* ---- Windows ---- */

static isoslab_status drop_cavities(isoslab_finisher *own) {
  isoslab_store *store = &own->store;
  ISOSLAB_TRY(isoslab_drop_cavities(
      own->context, &(isoslab_shells){.points = ISOSLAB_STORED(store, void, PLACES),
                                      .has_double_points = own->has_double_points,
                                      .point_count = store->counts[0],
                                      .triangles = ISOSLAB_STORED(store, uint32_t, TRIANGLES),
                                      .triangle_count = store->counts[1],
                                      .groups = groups_of(own, store),
                                      .faces_outward = true,
                                      .held_host_bytes = own->held_bytes}));
  ISOSLAB_TRY(isoslab_drop_gone(own, store));
  for (int kind = 0; kind < 2; kind++)
    own->front.counts_before[kind] = store->counts[kind];
  return ISOSLAB_OK;
}

static isoslab_status work_on_window(isoslab_finisher *own) {
  isoslab_frontier *front = &own->front;
  const window now = window_below(own, front->cut - 1);
  const bool is_last = front->cut == INFINITY, is_whole = is_last && front->window_count == 0;
  const double rest = is_last ? (is_whole ? 1 : 0.5) * (0.98 - own->progress) : 0;
  const double progress_to = own->progress + rest;
  front->is_holding &= !is_whole;
  if (own->held_bytes > own->context->host_allowance / 4)
    isoslab_free_spare_parcels(own);
  if (own->drops_cavities)
    ISOSLAB_TRY(drop_cavities(own));
  if (own->options.smooth_steps > 0 && own->store.counts[1] > 0)
    ISOSLAB_TRY(smooth(own, now.top, own->progress + (isoslab_simplifies(own) ? rest / 4 : rest)));
  if (isoslab_simplifies(own))
    ISOSLAB_TRY(simplify(own, &own->store, is_whole ? NULL : (const double[]){front->low, now.high},
                         progress_to));
  ISOSLAB_TRY(isoslab_pass_on(own, now.final, now.kept));
  front->window_cut = front->cut;
  front->settled = now.settled;
  front->low = now.high - SIMPLIFIED_AGAIN;
  front->band_firsts[0] = front->band_firsts[1] = 0;
  front->new_point_count = 0;
  front->window_count++;
  return ISOSLAB_OK;
}

void isoslab_start_run(isoslab_finisher *own) {
  own->front = (isoslab_frontier){.cut = own->bottom,
                                  .window_cut = own->bottom,
                                  .settled = -INFINITY,
                                  .low = -INFINITY,
                                  .final = -INFINITY,
                                  .ceiling = INFINITY,
                                  .is_holding = isoslab_simplifies(own)};
  own->band_point_count = 0;
  if (own->queues)
    memset(own->queues, 0, own->options.isovalue_count * sizeof *own->queues);
}

/* The last layers would be a thin window, so they join the one before. */
isoslab_status isoslab_advance(isoslab_finisher *own, double height) {
  isoslab_frontier *front = &own->front;
  while (own->has_windows && front->cut + ISOSLAB_BAND_LAYERS <= fmin(height, own->top)) {
    front->cut += ISOSLAB_BAND_LAYERS;
    ISOSLAB_TRY(isoslab_take_band(own));
    if (front->new_point_count >= isoslab_window_points &&
        front->cut - front->window_cut >= ISOSLAB_WINDOW_LAYERS &&
        front->cut + ISOSLAB_BAND_LAYERS <= own->top)
      ISOSLAB_TRY(work_on_window(own));
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_end_run(isoslab_finisher *own) {
  ISOSLAB_TRY(isoslab_advance(own, INFINITY));
  own->front.cut = INFINITY;
  ISOSLAB_TRY(isoslab_take_band(own));
  isoslab_empty_queues(own);
  ISOSLAB_TRY(work_on_window(own));
  isoslab_empty_store(own, &own->store);
  return ISOSLAB_OK;
}

isoslab_status isoslab_release_held(isoslab_finisher *own) {
  const uint64_t target = own->options.target_triangles;
  if (!own->front.is_holding)
    return ISOSLAB_OK;
  const bool has_work = target == 0 || own->front.final_count > target;
  if (has_work) {
    isoslab_parallel_gather(isoslab_team_of(own), ISOSLAB_STORED(&own->held, void, RAW_TRIANGLES),
                            ISOSLAB_STORED(&own->held, void, TRIANGLES), own->held.counts[1],
                            3 * sizeof(uint32_t), 1);
    ISOSLAB_TRY(simplify(own, &own->held, NULL, 0.98));
  }
  return isoslab_pass_on_held(own, has_work);
}
