/* Runs the plain contour on the inner context, as often as the finisher needs its pieces. */
#include "finish/finisher.h"

#include "finish/smooth.h"
#include "runtime/system.h"
#include "volume/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The share of the progress that the contour takes while there has been no window, and after. */
#define PROGRESS_BEFORE_WINDOWS 0.1
#define PROGRESS_WITH_WINDOWS 0.9
#define MOST_TRIES 8

/* ---- The inner context ---- */

static int relay_progress(void *user, double fraction) {
  isoslab_finisher *own = user;
  if (!own->takes_turns)
    fraction = (own->front.cut - own->bottom) / fmax(own->top - own->bottom, 1) +
               (own->front.window_count ? 0 : fraction);
  own->progress =
      fmax(own->progress, fmin(fraction, 1) * (own->front.window_count ? PROGRESS_WITH_WINDOWS
                                                                       : PROGRESS_BEFORE_WINDOWS));
  return isoslab_progress(&own->host, own->progress) == ISOSLAB_OK;
}

/* Its write function must run on the calling thread, so it takes one device. */
static isoslab_status open_inner(isoslab_finisher *own) {
  isoslab_context *context = own->context;
  isoslab_context *inner = own->inner = isoslab_context_create();
  if (!inner || !(own->lasting_pool = isoslab_pool_create()))
    return isoslab_out_of_memory(&context->fault, sizeof *inner);
  inner->thread_count = context->thread_count;
  inner->is_profiling = context->is_profiling;
  inner->narrow_limit = context->narrow_limit;
  inner->host_budget = own->held_bytes =
      isoslab_divide_up(context->host_allowance, ISOSLAB_INNER_SHARE);
  inner->device_budget = isoslab_divide_up(own->device_budget, ISOSLAB_INNER_SHARE);
  isoslab_set_progress(inner, relay_progress, own);
  if (own->device_budget > 0 && !context->is_planning)
    isoslab_dismiss_workers(context); /* What their GPUs hold would count too. */
  context->device_budget =
      own->device_budget > 0 ? isoslab_max(own->device_budget - inner->device_budget, 1) : 0;
  if (!context->is_planning)
    isoslab_pool_set_budget(context->pool, context->host_allowance - own->held_bytes);
  const isoslab_task smoothing = {.program = &isoslab_smooth_program, .is_for_one_device = true};
  ISOSLAB_TRY(isoslab_simplifies(own) ? isoslab_choose_simplifier(context)
                                      : isoslab_select_workers(context, &smoothing, false));
  own->host.device =
      context->workers->gpu
          ? isoslab_find_device((isoslab_device_name){ISOSLAB_DEVICE_CPU, 0}, &context->fault)
          : context->workers->device;
  if (context->choice.mode != ISOSLAB_CHOICE_AUTO)
    isoslab_set_device(inner, context->workers->device->name);
  inner->teams[0] = context->teams[0]; /* They take turns, so they can share the threads. */
  inner->team_shares[0] = 1;
  return ISOSLAB_OK;
}

/* Takes over the failure, the warning and the report of the inner context's latest call. */
static isoslab_status note_inner(isoslab_finisher *own) {
  isoslab_context *context = own->context;
  const isoslab_context *inner = own->inner;
  const isoslab_report *from = &inner->report;
  isoslab_report *to = &context->report;
  to->slab_count = from->slab_count;
  to->skipped_cell_count = from->skipped_cell_count;
  to->uploaded_bytes += from->uploaded_bytes;
  to->open_seconds += from->open_seconds;
  own->inner_device_bytes = isoslab_max(own->inner_device_bytes, from->peak_device_bytes);
  if (!strstr(context->warning.message, inner->warning.message))
    isoslab_extend_fault(&context->warning, inner->warning.status, "%s", inner->warning.message);
  if (context->fault.status == ISOSLAB_OK &&
      (from->needed_host_bytes || from->needed_device_bytes)) {
    own->inner_needs[0] = ISOSLAB_INNER_SHARE * from->needed_host_bytes;
    own->inner_needs[1] = ISOSLAB_INNER_SHARE * from->needed_device_bytes;
    return isoslab_refuse_budgets(context, own->inner_needs[0], own->inner_needs[1]);
  }
  return isoslab_forward_fault(&context->fault, &inner->fault);
}

/* ---- Pieces ---- */

static isoslab_status start(isoslab_finisher *own, isoslab_type point_type) {
  if (own->queues)
    return ISOSLAB_OK;
  isoslab_take_precision(own, point_type);
  const size_t size = (own->options.isovalue_count + 1) * sizeof *own->queues;
  if (!(own->queues = calloc(1, size)))
    return isoslab_out_of_memory(&own->context->fault, size);
  ISOSLAB_TRY(isoslab_open_stores(own));
  return isoslab_open_output(own);
}

/* A surface's points come before its triangles, slab by slab. So all have passed the slab's bottom,
 * and a single surface has passed a slab's first point. */
static isoslab_status take_piece(void *user, size_t surface, const isoslab_mesh *piece) {
  isoslab_finisher *own = user;
  ISOSLAB_TRY(start(own, piece->point_type));
  const bool starts_slab = own->options.isovalue_count == 1 && own->front.ends_in_triangles;
  const double lag = 3 + (starts_slab ? 0 : (double)own->inner_options.slices_per_slab);
  own->front.ends_in_triangles = piece->triangle_count > 0;
  if (own->takes_turns && piece->point_count > 0)
    ISOSLAB_TRY(isoslab_advance(own, isoslab_height_of(own, piece->points, 0) - lag));
  return isoslab_queue_piece(own, surface, piece);
}

/* Takes over what the inner context has returned. */
static isoslab_status end_pass(isoslab_finisher *own, isoslab_mesh *counts) {
  const isoslab_type point_type = counts ? counts->point_type : ISOSLAB_FLOAT32;
  isoslab_mesh_destroy(counts);
  ISOSLAB_TRY(note_inner(own));
  return start(own, point_type);
}

static isoslab_status pass_over_input(isoslab_finisher *own,
                                      const isoslab_contour_options *options) {
  isoslab_mesh *counts = NULL;
  own->contour(own->user, own->inner, options, &counts);
  return end_pass(own, counts);
}

static isoslab_status run(isoslab_finisher *own) {
  isoslab_start_run(own);
  ISOSLAB_TRY(pass_over_input(own, &own->inner_options));
  while (own->front.ceiling < INFINITY) {
    ISOSLAB_TRY(isoslab_advance(own, own->front.ceiling));
    isoslab_rewind_queues(own);
    ISOSLAB_TRY(pass_over_input(own, &own->inner_options));
  }
  return isoslab_end_run(own);
}

/* ---- A target ---- */

static isoslab_status refuse_target(const isoslab_finisher *own, uint64_t count) {
  own->context->report.triangle_count = count;
  return ISOSLAB_FAIL(&own->context->fault, ISOSLAB_ERROR_TOO_MANY_TRIANGLES,
                      "%" PRIu64 " triangles are too few: %" PRIu64
                      " are left within %g voxels with the topology kept",
                      own->options.target_triangles, count, own->tolerance / own->voxel);
}

/* The windows must leave more than the target, and no more than can be held. So their tolerance is
 * guessed from the plain contour's count, and corrected by each run. */
static isoslab_status run_to_target(isoslab_finisher *own) {
  const uint64_t target = own->options.target_triangles, most = isoslab_most_held(own);
  isoslab_contour_options counting = own->inner_options;
  counting.count_only = 1;
  if (own->has_windows)
    ISOSLAB_TRY(pass_over_input(own, &counting));
  own->has_windows &= own->inner->report.triangle_count > most;
  const double widest = own->options.simplify > 0 ? own->options.simplify : INFINITY;
  double too_narrow = 0, too_wide = INFINITY;
  double tolerance =
      fmin(0.03 * sqrt((double)own->inner->report.triangle_count / (double)target), 0.5);
  for (int tries = 1;; tries++) {
    tolerance = fmin(tolerance, widest);
    own->tolerance = tolerance * isoslab_unit_of(own);
    ISOSLAB_TRY(run(own));
    const uint64_t count = own->front.final_count;
    if (!own->front.is_holding || (count <= most && (count >= target - target / 8 ||
                                                     too_narrow > 0 || tries >= MOST_TRIES / 2)))
      return ISOSLAB_OK;
    if (count > most && (tolerance == widest || tries == MOST_TRIES))
      return refuse_target(own, count);
    *(count > most ? &too_narrow : &too_wide) = tolerance;
    tolerance = too_narrow == 0 ? tolerance / 4
                : too_wide < INFINITY
                    ? (tries + 1 < MOST_TRIES ? sqrt(too_narrow * too_wide) : too_wide)
                    : tolerance * fmin(2 * (double)count / (double)most, 4);
    isoslab_empty_store(own, &own->held);
  }
}

/* ---- The calls ---- */

static isoslab_status conclude(isoslab_finisher *own, isoslab_mesh **mesh) {
  isoslab_report *report = &own->context->report;
  ISOSLAB_TRY(isoslab_release_held(own));
  ISOSLAB_TRY(isoslab_builder_finish(&own->builder, mesh));
  if (isoslab_reshapes(&own->options)) {
    report->error_bound = fmin(own->front.error_bound / isoslab_unit_of(own),
                               own->options.simplify > 0 ? own->options.simplify : INFINITY);
    report->point_count_before = own->front.counts_before[0];
    report->triangle_count_before = own->front.counts_before[1];
  }
  return own->options.keep_on_device ? isoslab_move_to_device(own, mesh) : ISOSLAB_OK;
}

static isoslab_status finish_whole(isoslab_finisher *own, isoslab_mesh **mesh) {
  own->tolerance = own->options.simplify * isoslab_unit_of(own);
  isoslab_status status = own->context->is_planning ? isoslab_refuse_budgets(own->context, 1, 0)
                          : own->options.target_triangles ? run_to_target(own)
                                                          : run(own);
  if (status == ISOSLAB_OK)
    status = conclude(own, mesh);
  return status == ISOSLAB_ERROR_BUDGET ? isoslab_restate_budgets(own) : status;
}

isoslab_status isoslab_finish_volume(isoslab_finisher *finisher, const isoslab_volume *volume,
                                     isoslab_contour_fn contour, const void *user,
                                     isoslab_mesh **mesh) {
  finisher->contour = contour;
  finisher->user = user;
  ISOSLAB_TRY(isoslab_take_volume(finisher, volume));
  return finish_whole(finisher, mesh);
}

static isoslab_status contour_grid(const void *grid, isoslab_context *inner,
                                   const isoslab_contour_options *options, isoslab_mesh **counts) {
  return isoslab_contour_unstructured(inner, grid, options, counts);
}

isoslab_status isoslab_finish_grid(isoslab_finisher *finisher, const isoslab_unstructured *grid,
                                   isoslab_mesh **mesh) {
  finisher->contour = contour_grid;
  finisher->user = grid;
  ISOSLAB_TRY(isoslab_take_grid(finisher, grid));
  return finish_whole(finisher, mesh);
}

/* Parts come once, so the search for a target needs the whole mesh. */
static isoslab_status begin_parts(isoslab_finisher *own, const int64_t layers[2],
                                  const isoslab_volume *part) {
  isoslab_volume volume = *part;
  if (layers[0] == volume.whole_start[2] && layers[1] == volume.whole_dims[2] - 1)
    volume.dims[2] = volume.whole_dims[2];
  else
    own->is_piece = true;
  ISOSLAB_TRY(isoslab_take_volume(own, &volume));
  own->has_windows &= own->options.target_triangles == 0;
  own->bottom = (double)(layers[0] - volume.whole_start[2]);
  own->top = own->bottom + (double)layers[1];
  own->tolerance = own->options.simplify * isoslab_unit_of(own);
  isoslab_start_run(own);
  own->inner->is_planning = own->context->is_planning;
  isoslab_contour_begin(own->inner, &own->inner_options, layers[0], layers[1], &own->inner_stream);
  return own->inner_stream ? ISOSLAB_OK : note_inner(own);
}

isoslab_status isoslab_finish_part(isoslab_finisher *finisher, const int64_t layers[2],
                                   const isoslab_volume *part, int64_t layer_count) {
  if (!finisher->inner_stream)
    ISOSLAB_TRY(begin_parts(finisher, layers, part));
  if (isoslab_contour_add(finisher->inner_stream, part, layer_count) == ISOSLAB_OK)
    return ISOSLAB_OK;
  return note_inner(finisher) == ISOSLAB_ERROR_BUDGET ? isoslab_restate_budgets(finisher)
                                                      : finisher->context->fault.status;
}

isoslab_status isoslab_finish_parts(isoslab_finisher *finisher, isoslab_mesh **mesh) {
  isoslab_mesh *counts = NULL;
  isoslab_contour_end(finisher->inner_stream, &counts);
  finisher->inner_stream = NULL;
  isoslab_status status = end_pass(finisher, counts);
  if (status == ISOSLAB_OK && (status = isoslab_end_run(finisher)) == ISOSLAB_OK)
    status = conclude(finisher, mesh);
  return status == ISOSLAB_ERROR_BUDGET ? isoslab_restate_budgets(finisher) : status;
}

isoslab_status isoslab_finisher_open(isoslab_context *context,
                                     const isoslab_contour_options *options,
                                     isoslab_finisher **finisher) {
  isoslab_finisher *own = *finisher = calloc(1, sizeof *own);
  if (!own)
    return isoslab_out_of_memory(&context->fault, sizeof *own);
  own->context = own->host.context = context;
  own->device_budget = context->device_budget;
  own->sides = 1;
  isoslab_pool_expect_many_sizes(context->pool, true);
  own->options = own->inner_options = *options;
  isoslab_contour_options *inner = &own->inner_options;
  inner->normals = isoslab_reshapes(options) ? ISOSLAB_NORMALS_NONE : options->normals;
  inner->with_scalars = inner->with_offsets = inner->wide_indices = inner->count_only = 0;
  inner->with_ranges = inner->keep_on_device = inner->smooth_steps = 0;
  inner->maximum_triangles = inner->mesh_handle = inner->target_triangles = 0;
  inner->simplify = 0;
  inner->device_buffers = NULL;
  inner->view = NULL;
  inner->wide_labels =
      options->isovalues == (const void *)options->wide_labels ? options->wide_labels : NULL;
  inner->write = take_piece;
  inner->write_user = own;
  return open_inner(own);
}

void isoslab_finisher_close(isoslab_finisher *finisher) {
  if (!finisher)
    return;
  isoslab_context *context = finisher->context;
  isoslab_contour_end(finisher->inner_stream, NULL);
  isoslab_empty_stores(finisher);
  isoslab_block_release(finisher->builder.piece);
  isoslab_block_release(finisher->drawing_work);
  isoslab_builder_destroy(&finisher->builder);
  isoslab_pool_destroy(finisher->lasting_pool);
  if (finisher->inner)
    finisher->inner->teams[0] = NULL;
  isoslab_context_destroy(finisher->inner);
  isoslab_pool_expect_many_sizes(context->pool, false);
  context->device_budget = finisher->device_budget;
  context->report.peak_device_bytes += finisher->inner_device_bytes;
  if (!context->is_planning)
    isoslab_pool_set_budget(context->pool, context->host_allowance);
  free(finisher->store.columns);
  free(finisher->queues);
  free(finisher->band_points);
  free(finisher->arrays);
  free(finisher);
}
