/* What the calls that hold a whole segmented image share: their checks and their memory. */
#include "paths/pore_paths.h"

#include "measure/side.h"
#include "platform/memory.h"
#include "runtime/planner.h"
#include "volume/inputs.h"

#include <math.h>
#include <stdlib.h>

static isoslab_status describe(pore_paths *job, const isoslab_volume *volume,
                               const isoslab_path_options *options) {
  isoslab_fault *fault = &job->calls.fault;
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_path_options, skip_axis), "options",
                                   fault));
  ISOSLAB_TRY(isoslab_adopt_extent(&job->volume, volume, fault));
  ISOSLAB_TRY(isoslab_check_volume_data(&job->volume, fault));
  if (isnan(job->options.threshold) || (unsigned)job->options.pore > ISOSLAB_PHASE_DEFAULT)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the threshold or the pore phase is invalid");
  if (job->volume.coordinates[0] || job->volume.positions ||
      memcmp(job->volume.dims, job->volume.whole_dims, sizeof job->volume.dims) != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "this needs a whole image");
  if (job->volume.is_on_device && !job->volume.preparation) {
    /* Preparing brings the samples to the host. */
    job->no_steps = isoslab_preparation_defaults();
    job->volume.preparation = &job->no_steps;
  }
  const isoslab_preparation *steps = job->volume.preparation;
  isoslab_volume prepared = job->volume;
  if (steps) {
    prepared = isoslab_volume_defaults();
    ISOSLAB_TRY(isoslab_note_call(
        &job->calls, isoslab_describe_prepared(job->calls.context, &job->volume, &prepared)));
    if (steps->downsample > 1 && job->volume.point_flags)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "flags cannot be downsampled");
  }
  isoslab_volume *image = &job->image;
  *image = isoslab_volume_defaults();
  image->type = prepared.type;
  memcpy(image->dims, prepared.dims, sizeof image->dims);
  memcpy(image->start, prepared.start, sizeof image->start);
  memcpy(image->spacing, prepared.spacing, sizeof image->spacing);
  memcpy(image->direction, prepared.direction, sizeof image->direction);
  job->slice_voxels = image->dims[0] * image->dims[1];
  job->voxel_count = job->slice_voxels * image->dims[2];
  job->field_size =
      isoslab_max(job->voxel_count * sizeof(float), job->slice_voxels * sizeof(double));
  return job->voxel_count ? ISOSLAB_OK
                          : ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the image is empty");
}

static isoslab_status check_default_side(pore_paths *job) {
  const uint64_t pores = isoslab_paths_count(job, VOXEL_PORE);
  const uint64_t counted = pores + isoslab_paths_count(job, VOXEL_SOLID);
  if (!isoslab_is_mostly_pore(pores, counted))
    return ISOSLAB_OK;
  isoslab_histogram *histogram;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_make_histogram(job->calls.context, &job->volume, &histogram)));
  isoslab_status status = isoslab_check_default_side(histogram, pores, counted, &job->calls.fault);
  isoslab_histogram_destroy(histogram);
  return status;
}

isoslab_context *isoslab_paths_next_call(pore_paths *job, double progress_to) {
  return isoslab_next_call(&job->calls, progress_to, job->held_bytes);
}

isoslab_status isoslab_paths_poll(pore_paths *job, double fraction) {
  return isoslab_relay_progress(&job->calls, fraction)
             ? ISOSLAB_OK
             : ISOSLAB_FAIL(&job->calls.fault, ISOSLAB_CANCELLED, "cancelled");
}

static isoslab_status plan(pore_paths *job, const paths_task *task, const isoslab_volume *marks) {
  isoslab_calls *calls = &job->calls;
  isoslab_context *context = calls->context;
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.exact = 1;
  uint64_t host_bytes = 0, device_bytes = 0;
  for (int step = 0; step < 2; ++step) {
    isoslab_paths_next_call(job, 0)->is_planning = true;
    const isoslab_status status =
        step ? task->plan(context, task->user) : isoslab_distance(context, marks, &options, NULL);
    if (status != ISOSLAB_ERROR_BUDGET)
      return isoslab_note_call(calls, status);
    host_bytes = isoslab_max(host_bytes, context->report.needed_host_bytes);
    device_bytes = isoslab_max(device_bytes, context->report.needed_device_bytes);
  }
  if (!host_bytes && !device_bytes && !job->is_planned)
    return ISOSLAB_OK;
  isoslab_clear_fault(&context->fault);
  job->is_planned = true;
  return isoslab_note_call(
      calls,
      isoslab_refuse_budgets(context, host_bytes ? host_bytes + job->held_bytes : 0, device_bytes));
}

/* The phases, the field, and the solver's sides and speeds. */
static isoslab_status hold_image(pore_paths *job, const paths_task *task) {
  paths_selection pores = {job, VOXEL_PORE, -1};
  const isoslab_volume marks = isoslab_paths_select(&pores);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.speed = task->has_speeds ? &marks : NULL;
  uint64_t bytes = 0;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_distance_field_size(job->calls.context, &marks, &options, &bytes)));
  job->held_bytes = bytes + job->field_size - job->voxel_count * sizeof(float) + job->voxel_count +
                    PATHS_SCRATCH_BYTES;
  if (task->plan)
    return plan(job, task, &marks);
  job->calls.report.needed_host_bytes = job->held_bytes >= job->calls.host_bytes;
  return job->calls.report.needed_host_bytes ? ISOSLAB_ERROR_BUDGET : ISOSLAB_OK;
}

static isoslab_status measure(pore_paths *job, const paths_task *task) {
  if (task->check)
    ISOSLAB_TRY(task->check(job, task->user));
  ISOSLAB_TRY(hold_image(job, task));
  job->phases = isoslab_map_memory(job->voxel_count);
  job->field = isoslab_map_memory(job->field_size);
  job->team = isoslab_team_create(isoslab_thread_count(job->calls.context));
  if (!job->phases || !job->field || !job->team)
    return isoslab_out_of_memory(&job->calls.fault, job->voxel_count + job->field_size);
  isoslab_paths_next_call(job, 0.1);
  ISOSLAB_TRY(isoslab_paths_find_phases(job));
  if (job->options.pore == ISOSLAB_PHASE_DEFAULT)
    ISOSLAB_TRY(check_default_side(job));
  return task->measure(job, task->user);
}

/* The calls have had what the held bytes leave of the budget. */
static void restate_budget(pore_paths *job) {
  uint64_t *needed = &job->calls.report.needed_host_bytes;
  if (*needed == 0 || job->is_planned)
    return;
  *needed += job->held_bytes;
  isoslab_clear_fault(&job->calls.fault);
  isoslab_record_fault(&job->calls.fault, ISOSLAB_ERROR_BUDGET,
                       "the distance field needs at least %.1f MiB, and the host budget leaves it "
                       "%.1f MiB",
                       ceil(10.0 * (double)*needed / ISOSLAB_MIB) / 10,
                       floor(10.0 * (double)job->calls.host_bytes / ISOSLAB_MIB) / 10);
}

isoslab_status isoslab_paths_run(isoslab_context *context, const isoslab_volume *volume,
                                 const isoslab_path_options *options, const paths_task *task) {
  pore_paths job = {.options = isoslab_path_defaults(),
                    .is_planned = task->plan && context && context->is_planning};
  ISOSLAB_TRY(isoslab_begin_calls(&job.calls, context));
  if (describe(&job, volume, options) == ISOSLAB_OK && measure(&job, task) != ISOSLAB_OK)
    restate_budget(&job);
  isoslab_team_destroy(job.team);
  isoslab_unmap_memory(job.phases, job.voxel_count);
  isoslab_unmap_memory(job.field, job.field_size);
  return isoslab_end_calls(&job.calls);
}
