#include "prepare/walk.h"

#include "prepare/slicer.h"
#include "runtime/ranks.h"
#include "runtime/system.h"

typedef struct walk_run {
  isoslab_context *context;
  const isoslab_recipe *recipe;
  const isoslab_walk *walk;
  isoslab_slice_range own;
  isoslab_provision provision;
} walk_run;

static uint64_t held_count(const walk_run *run, isoslab_plan plan) {
  return isoslab_min(plan.unit_count + (uint64_t)(run->walk->halo_below + run->walk->halo_above),
                     run->recipe->result.dims[2]);
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const walk_run *run = user;
  if (!worker)
    return;
  isoslab_state_slicer_needs(run->recipe, worker, held_count(run, plan), needs);
  if (plan.unit_count == (uint64_t)run->recipe->result.dims[2])
    isoslab_name_slicer_result(run->recipe, needs);
  if (run->walk->state_needs)
    run->walk->state_needs(run->walk->user, worker, plan.unit_count, needs);
}

static isoslab_status visit_slabs(const walk_run *run, isoslab_worker *worker,
                                  isoslab_slicer *slicer) {
  const isoslab_walk *walk = run->walk;
  int64_t length = run->recipe->result.dims[2];
  isoslab_slab_visit visited = {
      .worker = worker, .blocks = run->provision.blocks[0], .plan = run->provision.plan};
  const isoslab_slice_range own = run->own;
  isoslab_slicer_end_at(slicer, own.end + walk->halo_above);
  for (visited.begin = own.begin; visited.begin < own.end; visited.begin = visited.end) {
    visited.end = (int64_t)isoslab_min(visited.begin + visited.plan.unit_count, own.end);
    visited.is_first = visited.begin == own.begin;
    visited.is_last = visited.end == own.end;
    visited.held_begin = visited.begin > walk->halo_below ? visited.begin - walk->halo_below : 0;
    visited.held_end = (int64_t)isoslab_min(visited.end + walk->halo_above, length);
    ISOSLAB_TRY(isoslab_slicer_make(slicer, visited.held_begin,
                                    visited.held_end - visited.held_begin, &visited.slices));
    isoslab_end_stage(worker, ISOSLAB_STAGE_UPLOAD);
    ISOSLAB_TRY(walk->visit(walk->user, &visited));
    run->context->report.slab_count++;
    double share = (double)(visited.end - own.begin) / (double)(own.end - own.begin);
    ISOSLAB_TRY(isoslab_progress(worker, walk->progress_from +
                                             share * (walk->progress_to - walk->progress_from)));
  }
  return ISOSLAB_OK;
}

static isoslab_status work(isoslab_worker *worker, void *user) {
  const walk_run *run = user;
  isoslab_slicer *slicer = NULL;
  isoslab_status status = isoslab_slicer_open(run->recipe, worker, run->provision.blocks[0],
                                              held_count(run, run->provision.plan), &slicer);
  if (status == ISOSLAB_OK)
    status = visit_slabs(run, worker, slicer);
  isoslab_slicer_close(slicer);
  return status;
}

static isoslab_status attempt(void *user) {
  walk_run *run = user;
  isoslab_context *context = run->context;
  uint64_t limit = isoslab_slicer_limit(run->recipe, context->workers);
  isoslab_workload workload = {
      .unit_count = isoslab_max(run->own.end - run->own.begin, run->recipe->result.dims[2] > 0),
      .unit_limit = run->walk->slice_limit ? isoslab_min(run->walk->slice_limit, limit) : limit,
      .smallest_chunk = 64 * ISOSLAB_KIB,
      .largest_chunk = 16 * ISOSLAB_MIB,
      .state_needs = state_needs,
      .user = run,
      .held_host_bytes = run->walk->held_host_bytes};
  isoslab_status status = isoslab_provide(context, &workload, &run->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, work, NULL, run);
  isoslab_release_provision(context, &run->provision);
  return status;
}

isoslab_status isoslab_walk_slices(isoslab_context *context, const isoslab_recipe *recipe,
                                   const isoslab_walk *walk) {
  walk_run run = {.context = context, .recipe = recipe, .walk = walk};
  const int64_t *dims = recipe->result.dims;
  run.own = isoslab_own_range(context, dims[2]);
  uint64_t side = (uint64_t)recipe->steps.downsample;
  const double work[] = {recipe->steps.median, recipe->steps.smooth_sigma, (double)side};
  isoslab_task task = {.program = walk->program,
                       .element_count =
                           (uint64_t)(dims[0] * dims[1] * (run.own.end - run.own.begin)) * side *
                           side * side,
                       .needs_float64 = walk->needs_float64 || isoslab_recipe_needs_float64(recipe),
                       .is_for_one_device = true,
                       .attempt = attempt,
                       .variant = isoslab_digest((uintptr_t)walk->visit, work, sizeof work),
                       .user = &run};
  return isoslab_dispatch(context, &task);
}
