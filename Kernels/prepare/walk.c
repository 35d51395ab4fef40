#include "prepare/walk.h"

#include "prepare/slicer.h"
#include "runtime/system.h"

typedef struct journey {
  isoslab_context *context;
  const isoslab_recipe *recipe;
  const isoslab_walk *walk;
  isoslab_provision provision;
} journey;

static uint64_t held_count(const journey *trip, isoslab_plan plan) {
  return isoslab_min(plan.unit_count + (uint64_t)(trip->walk->halo_below + trip->walk->halo_above),
                     trip->recipe->result.dims[2]);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const journey *trip = user;
  if (!worker)
    return;
  isoslab_state_slicer_needs(trip->recipe, worker, held_count(trip, plan), needs);
  if (plan.unit_count == (uint64_t)trip->recipe->result.dims[2])
    isoslab_name_slicer_result(trip->recipe, needs);
  if (trip->walk->state_needs)
    trip->walk->state_needs(trip->walk->user, worker, plan.unit_count, needs);
}

static isoslab_status visit_slabs(const journey *trip, isoslab_worker *worker,
                                  isoslab_slicer *slicer) {
  const isoslab_walk *walk = trip->walk;
  int64_t length = trip->recipe->result.dims[2];
  isoslab_stride stride = {
      .worker = worker, .blocks = trip->provision.blocks[0], .plan = trip->provision.plan};
  for (; stride.begin < length; stride.begin = stride.end) {
    stride.end = (int64_t)isoslab_min(stride.begin + stride.plan.unit_count, length);
    stride.held_begin = stride.begin > walk->halo_below ? stride.begin - walk->halo_below : 0;
    stride.held_end = (int64_t)isoslab_min(stride.end + walk->halo_above, length);
    ISOSLAB_TRY(isoslab_slicer_make(slicer, stride.held_begin, stride.held_end - stride.held_begin,
                                    &stride.slices));
    isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
    ISOSLAB_TRY(walk->visit(walk->user, &stride));
    trip->context->report.slab_count++;
    double share = (double)stride.end / (double)length;
    ISOSLAB_TRY(isoslab_progress(worker, walk->progress_from +
                                             share * (walk->progress_to - walk->progress_from)));
  }
  return ISOSLAB_OK;
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  const journey *trip = user;
  isoslab_slicer *slicer = NULL;
  isoslab_status status = isoslab_slicer_open(trip->recipe, worker, trip->provision.blocks[0],
                                              held_count(trip, trip->provision.plan), &slicer);
  if (status == ISOSLAB_OK)
    status = visit_slabs(trip, worker, slicer);
  isoslab_slicer_close(slicer);
  return status;
}

static isoslab_status attempt(void *user) {
  journey *trip = user;
  isoslab_context *context = trip->context;
  uint64_t limit = isoslab_slicer_limit(trip->recipe, context->workers);
  isoslab_workload workload = {
      .unit_count = (uint64_t)trip->recipe->result.dims[2],
      .unit_limit = trip->walk->slice_limit ? isoslab_min(trip->walk->slice_limit, limit) : limit,
      .smallest_chunk = 64 * ISOSLAB_KIB,
      .largest_chunk = 16 * ISOSLAB_MIB,
      .state_needs = state_needs,
      .user = trip,
      .held_host_bytes = trip->walk->held_host_bytes};
  isoslab_status status = isoslab_provide(context, &workload, &trip->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, work, NULL, trip);
  isoslab_release_provision(context, &trip->provision);
  return status;
}

isoslab_status isoslab_walk_slices(isoslab_context *context, const isoslab_recipe *recipe,
                                   const isoslab_walk *walk) {
  journey trip = {.context = context, .recipe = recipe, .walk = walk};
  const int64_t *dims = recipe->result.dims;
  uint64_t side = (uint64_t)recipe->steps.downsample;
  const double work[] = {recipe->steps.median, recipe->steps.smooth_sigma, (double)side};
  isoslab_task task = {.program = walk->program,
                       .element_count =
                           (uint64_t)(dims[0] * dims[1] * dims[2]) * side * side * side,
                       .needs_float64 = walk->needs_float64 || isoslab_recipe_needs_float64(recipe),
                       .is_for_one_device = true,
                       .attempt = attempt,
                       .variant = isoslab_digest((uintptr_t)walk->visit, work, sizeof work),
                       .user = &trip};
  return isoslab_dispatch(context, &task);
}
