/* The public call: plans the memory, seeds the field and hands it to one of the two methods. */
#include "distance/distance_job.h"

#include <inttypes.h>
#include <stdlib.h>

extern const isoslab_program isoslab_distance_program;

/* The rough time of one core for each node, with sweeps over the whole grid and without. */
#define SWEPT_NODE_SECONDS 9e-8
#define NODE_SECONDS 2.5e-8

void isoslab_end_distance_stage(isoslab_distance_job *job, double *seconds) {
  if (job->context->is_profiling)
    isoslab_drain(job->worker);
  double now = isoslab_now();
  *seconds += now - job->stage_start;
  job->stage_start = now;
}

static uint64_t size_of_sides(const isoslab_distance_job *job) {
  uint64_t row_count = (uint64_t)((job->slice_count + 2) * job->dims[1]);
  bool has_sides = isoslab_has_samples(job) || job->is_signed;
  return has_sides ? row_count * job->row_words * sizeof *job->sides : 0;
}

static uint64_t size_of_own_speeds(const isoslab_distance_job *job) {
  const isoslab_volume *speed = &job->speed;
  bool is_usable = !speed->read && speed->type == ISOSLAB_FLOAT32 && speed->component_count == 1;
  return job->options.speed && !is_usable ? job->node_count * sizeof(float) : 0;
}

static isoslab_status set_up_field(isoslab_distance_job *job, float *distances) {
  if (job->node_count > 0 && (!distances || (uintptr_t)distances % sizeof *distances != 0))
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the place for the distances is NULL or not aligned");
  job->field = (uint32_t *)distances;
  if (job->options.keep_on_device)
    return isoslab_check_in_place(job);
  uint64_t sides_size = size_of_sides(job), speeds_size = size_of_own_speeds(job);
  if (sides_size + speeds_size > job->context->free_host_bytes)
    return ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_MEMORY,
                        "the field needs %" PRIu64 " MiB beside the result, and %" PRIu64
                        " MiB are free: use a smaller grid or more machines",
                        isoslab_divide_up(sides_size + speeds_size, ISOSLAB_MIB),
                        job->context->free_host_bytes / ISOSLAB_MIB);
  if ((sides_size && !(job->sides = malloc(sides_size))) ||
      (speeds_size && !(job->own_speeds = malloc(speeds_size))))
    return isoslab_out_of_memory(&job->context->fault, sides_size + speeds_size);
  return ISOSLAB_OK;
}

static isoslab_status seed(isoslab_distance_job *job) {
  if (job->node_count == 0)
    return ISOSLAB_OK;
  if (job->options.keep_on_device)
    return isoslab_seed_in_place(job);
  if (job->options.speed)
    ISOSLAB_TRY(isoslab_load_speeds(job));
  if (!job->options.exact)
    isoslab_touch_field(job);
  if (isoslab_has_samples(job))
    return isoslab_seed_samples(job);
  return job->options.source == ISOSLAB_FROM_MESH ? isoslab_seed_mesh(job)
                                                  : isoslab_seed_points(job);
}

static const char *why_no_seeds(const isoslab_distance_job *job) {
  switch (job->options.source) {
  case ISOSLAB_FROM_LEVEL_SET: return "all samples lie on one side of the isovalue";
  case ISOSLAB_FROM_POINTS: return "no point was given";
  case ISOSLAB_FROM_MESH: return "the mesh comes near no node";
  case ISOSLAB_FROM_VALUES: return "no distance is known";
  default: return "the mask is zero everywhere or nowhere";
  }
}

static isoslab_status require_seeds(isoslab_distance_job *job) {
  int64_t is_missing[2] = {!job->has_seed, 0};
  for (uint32_t side = 0; side < 2 && job->options.exact; side++)
    is_missing[side] = !job->has_side[side] && (side ^ 1) != job->metric.zero_side;
  ISOSLAB_TRY(isoslab_agree(job, is_missing, 2));
  if (is_missing[0] || is_missing[1])
    return ISOSLAB_FAIL(&job->worker->fault, ISOSLAB_ERROR_ARGUMENT, "there are no seeds: %s%s",
                        why_no_seeds(job), job->options.speed ? ", or all lie in walls" : "");
  return ISOSLAB_OK;
}

static isoslab_status compute(isoslab_distance_job *job) {
  ISOSLAB_TRY(isoslab_progress(job->worker, 0));
  ISOSLAB_TRY(isoslab_agree(job, NULL, 0));
  job->stage_start = isoslab_now();
  ISOSLAB_TRY(seed(job));
  isoslab_end_distance_stage(job, &job->report.seed_seconds);
  ISOSLAB_TRY(require_seeds(job));
  isoslab_end_distance_stage(job, &job->report.exchange_seconds);
  ISOSLAB_TRY(job->options.exact ? isoslab_transform_exactly(job) : isoslab_solve_eikonal(job));
  ISOSLAB_TRY(isoslab_drain(job->worker));
  ISOSLAB_TRY(isoslab_agree(job, NULL, 0));
  job->is_over = true;
  return ISOSLAB_OK;
}

/* Another rank's failure is not passed up, or "auto" would take it for one of this rank's GPU. */
static isoslab_status run(isoslab_worker *worker, void *user) {
  isoslab_distance_job *job = user;
  isoslab_status status;
  do {
    job->is_restarting = false;
    ISOSLAB_TRY(isoslab_drain(worker));
    status = compute(job);
  } while (job->is_restarting);
  return job->is_over ? ISOSLAB_OK : status;
}

static void state_needs(const void *user, const isoslab_worker *worker, isoslab_plan plan,
                        isoslab_needs *needs) {
  const isoslab_distance_job *job = user;
  if (!worker)
    return;
  if (job->options.keep_on_device)
    plan.unit_count = (uint64_t)job->slice_count;
  needs->blocks[ISOSLAB_DISTANCE_WINDOW] = isoslab_window_size(job, plan);
  if (job->options.source == ISOSLAB_FROM_MESH)
    isoslab_state_mesh_needs(job, needs);
  if (job->options.exact)
    isoslab_state_exact_needs(job, plan, needs);
  else
    isoslab_state_eikonal_needs(job, plan, needs);
  if (job->options.keep_on_device)
    isoslab_state_in_place_needs(job, needs);
}

static isoslab_status attempt(void *user) {
  isoslab_distance_job *job = user;
  isoslab_context *context = job->context;
  job->worker = context->workers;
  context->report.slab_count = 1;
  if (job->options.source == ISOSLAB_FROM_MESH)
    ISOSLAB_TRY(isoslab_survey_mesh(job));
  uint64_t slice_count = isoslab_max((uint64_t)job->slice_count, 1);
  isoslab_workload workload = {.unit_count = slice_count,
                               .unit_limit = slice_count,
                               .smallest_chunk = 4 * ISOSLAB_KIB,
                               .largest_chunk = 4 * ISOSLAB_KIB,
                               .state_needs = state_needs,
                               .user = job};
  /* A GPU sets aside output pieces of this size, which should not push the field into slabs. */
  uint64_t most = isoslab_min(job->slice * slice_count, 16 * ISOSLAB_MIB);
  if (job->worker->gpu)
    most = isoslab_min(most, job->worker->device_budget / 128);
  while (2 * workload.largest_chunk <= most && !job->options.keep_on_device)
    workload.largest_chunk *= 2;
  isoslab_status status = isoslab_provide(context, &workload, &job->provision);
  if (status == ISOSLAB_OK)
    status = isoslab_run_workers(context, run, NULL, job);
  isoslab_release_provision(context, &job->provision);
  return status;
}

static void rewind_job(void *user) {
  isoslab_distance_job *job = user;
  job->asks_restart = true;
}

static isoslab_status execute(isoslab_distance_job *job, float *distances) {
  /* A planned call ends in isoslab_provide(), before anything touches the field. */
  if (!job->context->is_planning)
    ISOSLAB_TRY(set_up_field(job, distances));
  ISOSLAB_TRY(isoslab_meet_ranks(job));
  bool sweeps_all = !job->options.exact && job->options.maximum_distance == 0;
  isoslab_task task = {
      .program = &isoslab_distance_program,
      .element_count = job->node_count,
      .core_seconds = (double)job->node_count * (sweeps_all ? SWEPT_NODE_SECONDS : NODE_SECONDS),
      .variant = (uint64_t)job->options.source << 3 | (uint64_t)(job->options.speed != NULL) << 2 |
                 (uint64_t)(job->options.exact != 0) << 1 | sweeps_all,
      .is_for_one_device = true,
      .attempt = attempt,
      .rewind = rewind_job,
      .user = job};
  return isoslab_dispatch(job->context, &task);
}

isoslab_status isoslab_distance(isoslab_context *context, const isoslab_volume *volume,
                                const isoslab_distance_options *options, float *distances) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_distance_job job = {.context = context,
                              .simd = isoslab_simd_level(),
                              .thread_count = (uint64_t)isoslab_thread_count(context)};
  if (isoslab_adopt_distance(&job, volume, options) == ISOSLAB_OK)
    execute(&job, distances);
  if (!job.is_over)
    isoslab_share_failure(&job, &context->fault);
  if (job.verdict.status != ISOSLAB_OK)
    context->fault = job.verdict;
  if (job.report.struct_size)
    memcpy(job.options.report, &job.report, job.report.struct_size);
  free(job.sides);
  free(job.own_speeds);
  free(job.first_slices);
  return isoslab_end_call(context);
}

isoslab_status isoslab_distance_field_size(isoslab_context *context, const isoslab_volume *volume,
                                           const isoslab_distance_options *options,
                                           uint64_t *size) {
  if (!size)
    return isoslab_refuse_call(context, "the place for the size is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_distance_job job = {.context = context};
  *size = 0;
  if (isoslab_adopt_distance(&job, volume, options) == ISOSLAB_OK && !job.options.keep_on_device)
    *size = job.node_count * sizeof(float) + size_of_sides(&job) + size_of_own_speeds(&job);
  return isoslab_end_call(context);
}
