/* The public calls, and the order of the steps. */
#include "flow/flow_job.h"

#include <math.h>
#include <stdlib.h>

extern const isoslab_program isoslab_flow_program;

/* For "auto": the time on one core for each pore voxel and axis. */
#define CONDUCTION_SECONDS 0.1e-6
#define STOKES_SECONDS 0.7e-6

/* The next stage takes this share of the progress that the solvers have for one axis. */
static void begin_stage(flow_job *job, double share) {
  job->progress_from = job->progress_to;
  job->progress_to += share * (1 - FLOW_BUILDING_PROGRESS) / isoslab_popcount(job->axes);
}

/* Turns a flux or a conductance into that of a unit cube. */
static double shape_factor(const flow_job *job) {
  const double length = (double)job->dims[job->axis];
  return length * length / job->constants.weights[job->axis] /
         ((double)job->mask.counted_count * flow_parts_per_voxel(job));
}

static isoslab_status find_permeability(flow_job *job) {
  isoslab_flow_result *result = job->result;
  const int axis = job->axis;
  flow_stokes_outcome outcome = {0};
  begin_stage(job, 0.8);
  const isoslab_status status = flow_solve_stokes(job, &outcome);
  result->permeability_history[axis] = outcome.fluxes;
  ISOSLAB_TRY(status);
  for (int k = 0; k < outcome.iteration_count; k++)
    result->permeability[axis] = outcome.fluxes[k] *= shape_factor(job) * job->unit * job->unit;
  result->stokes_iterations[axis] = outcome.iteration_count;
  flow_store_scalars(job, &job->potential, job->options.pressure_drop, job->options.pressure[axis]);
  flow_store_velocity(job, job->options.velocity[axis]);
  begin_stage(job, 0.05);
  return flow_find_critical_diameter(job, &result->critical_diameter[axis]);
}

static isoslab_status solve_axis(flow_job *job) {
  const isoslab_flow_options *options = &job->options;
  isoslab_flow_result *result = job->result;
  const int axis = job->axis;
  const bool has_stokes = flow_has_stokes(job);
  int64_t voxel_count;
  ISOSLAB_TRY(flow_open_ends(job, &voxel_count));
  result->connected_porosity[axis] =
      (double)voxel_count / ((double)job->mask.counted_count * flow_parts_per_voxel(job));
  begin_stage(job, has_stokes && voxel_count ? 0.15 : 1);
  if (voxel_count == 0) {
    result->permeability[axis] = has_stokes ? 0 : NAN;
    flow_store_zeros(job, options->velocity[axis], 3);
    flow_store_zeros(job, options->pressure[axis], 1);
    flow_store_zeros(job, options->potential[axis], 1);
    return flow_agree(job);
  }
  double conductance;
  int iteration_count;
  ISOSLAB_TRY(flow_solve_conduction(job, &conductance, &iteration_count));
  flow_store_scalars(job, &job->potential, 1, options->potential[axis]);
  if (options->only != ISOSLAB_FLOW_STOKES) {
    result->formation_factor[axis] = 1 / (conductance * shape_factor(job));
    result->diffusive_tortuosity[axis] = result->formation_factor[axis] * result->porosity;
    result->conduction_iterations[axis] = iteration_count;
  }
  return has_stokes ? find_permeability(job) : flow_agree(job);
}

static void clear_result(flow_job *job) {
  isoslab_flow_result *result = job->result;
  for (int axis = 0; axis < 3; axis++)
    free((void *)result->permeability_history[axis]);
  *result = (isoslab_flow_result){.axes = job->axes,
                                  .porosity = (double)job->mask.pore_count /
                                              (double)job->mask.counted_count};
  for (int axis = 0; axis < 3; axis++) {
    result->dimension += flow_has_axis(job, axis);
    result->connected_porosity[axis] = result->permeability[axis] =
        result->critical_diameter[axis] = result->formation_factor[axis] =
            result->diffusive_tortuosity[axis] = NAN;
  }
}

static isoslab_status solve(flow_job *job) {
  ISOSLAB_TRY(flow_agree(job));
  clear_result(job);
  job->progress_to = FLOW_BUILDING_PROGRESS;
  for (job->axis = 0; job->axis < 3; job->axis++)
    if (job->axes >> job->axis & 1)
      ISOSLAB_TRY(solve_axis(job));
  return ISOSLAB_OK;
}

static isoslab_status build(flow_job *job) {
  job->progress_to = FLOW_BUILDING_PROGRESS;
  ISOSLAB_TRY(flow_number_voxels(job));
  ISOSLAB_TRY(flow_build_levels(job));
  flow_find_reach(job);
  return flow_agree(job);
}

/* "auto" calls this again for the CPU if a GPU has no room, and the other ranks just wait for that.
 * Any other failure has been shared with them, or has left the levels half built, and stands. */
static isoslab_status attempt(void *user) {
  flow_job *job = user;
  isoslab_report *report = &job->context->report;
  if (job->verdict.status != ISOSLAB_OK) {
    report->needed_host_bytes = job->needed_host_bytes;
    return isoslab_forward_fault(job->fault, &job->verdict);
  }
  job->worker = job->context->workers;
  job->gpu = job->worker->gpu;
  isoslab_team_rest(job->worker->team, job->worker->device->kind == ISOSLAB_DEVICE_REFERENCE);
  job->is_built = job->is_built || build(job) == ISOSLAB_OK;
  if (job->is_built) {
    isoslab_provision provision = {0};
    if (flow_place(job, &provision) == ISOSLAB_OK)
      solve(job);
    if (job->gpu)
      isoslab_gpu_finish(job->gpu);
    flow_unplace(job);
    isoslab_release_provision(job->context, &provision);
  }
  if (!job->is_built || job->is_over) {
    job->needed_host_bytes = report->needed_host_bytes;
    isoslab_forward_fault(&job->verdict, job->fault);
  }
  return job->fault->status;
}

static isoslab_status solve_on_device(flow_job *job) {
  isoslab_context *context = isoslab_next_call(&job->calls, 1, 0);
  context->host_budget = job->calls.host_bytes; /* the job counts its mask itself from here on */
  ISOSLAB_TRY(isoslab_begin_call(context));
  job->fault = &context->fault;
  job->simd = isoslab_simd_level();
  const uint64_t pore_count = flow_pore_count(job) / job->ranks.rank_count;
  const bool has_stokes = flow_has_stokes(job);
  const isoslab_task task = {.program = &isoslab_flow_program,
                             .element_count = pore_count * (has_stokes ? 64 : 8),
                             .is_for_one_device = true,
                             .attempt = attempt,
                             .user = job,
                             .core_seconds = (double)pore_count * isoslab_popcount(job->axes) *
                                             (has_stokes ? STOKES_SECONDS : CONDUCTION_SECONDS),
                             .variant = (uint64_t)job->axes << 2 | job->options.only};
  if (flow_warn_of_plug(job) == ISOSLAB_OK && isoslab_dispatch(context, &task) != ISOSLAB_OK)
    flow_agree(job);
  flow_drop_tables(job);
  context->report.slab_count = 1;
  return isoslab_end_call(context);
}

static flow_job *begin_job(isoslab_context *context, isoslab_status *status) {
  flow_job *job = calloc(1, sizeof *job);
  *status = job ? isoslab_begin_calls(&job->calls, context) : ISOSLAB_ERROR_MEMORY;
  if (*status != ISOSLAB_OK) {
    free(job);
    return NULL;
  }
  job->calls.is_planning = context->is_planning;
  job->context = context;
  job->fault = &job->calls.fault;
  return job;
}

static isoslab_status end_job(flow_job *job) {
  isoslab_block_release(job->mask.bits.block);
  isoslab_flow_result_destroy(job->result);
  const isoslab_status status = isoslab_end_calls(&job->calls);
  free(job);
  return status;
}

isoslab_status isoslab_flow(isoslab_context *context, const isoslab_volume *volume,
                            const isoslab_flow_options *options, isoslab_flow_result **result) {
  if (result)
    *result = NULL;
  if (!volume || !options || !result)
    return isoslab_refuse_call(context, "the volume, the options or the result pointer is NULL");
  isoslab_status status;
  flow_job *job = begin_job(context, &status);
  if (!job)
    return status;
  if (flow_describe(job, volume, options) == ISOSLAB_OK &&
      !(job->result = calloc(1, sizeof *job->result)))
    isoslab_out_of_memory(job->fault, sizeof *job->result);
  if (flow_check_ranks(job) == ISOSLAB_OK && flow_read_mask(job) == ISOSLAB_OK &&
      isoslab_note_call(&job->calls, solve_on_device(job)) == ISOSLAB_OK) {
    *result = job->result;
    job->result = NULL;
  }
  return end_job(job);
}

void isoslab_flow_result_destroy(isoslab_flow_result *result) {
  for (int axis = 0; axis < 3 && result; axis++)
    free((void *)result->permeability_history[axis]);
  free(result);
}

isoslab_status isoslab_plan_flow(isoslab_context *context, const isoslab_volume *volume,
                                 const isoslab_flow_options *options, int *axes,
                                 int64_t *first_slice, int64_t *slice_count) {
  if (!volume || !options || !axes || !first_slice || !slice_count)
    return isoslab_refuse_call(context, "the volume, the options or a place for the plan is NULL");
  isoslab_status status;
  flow_job *job = begin_job(context, &status);
  if (!job)
    return status;
  isoslab_set_progress(context, NULL, NULL);
  job->calls.fraction = 1;
  flow_describe(job, volume, options);
  isoslab_clear_fault(&job->calls.warning);
  *axes = job->axes;
  *first_slice = job->first_slice;
  *slice_count = job->end_slice - job->first_slice;
  return end_job(job);
}

/* The fit that Testing/Benchmarks/flow prints for Berea. */
double isoslab_permeability_bias(double critical_diameter) {
  return 1.26 * pow(critical_diameter, -1.34);
}
