/* The public call: its memory, and one progress and one report for all the calls that it makes. */
#include "paths/paths_job.h"

#include "measure/side.h"
#include "volume/inputs.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

isoslab_status isoslab_paths_note_call(paths_job *job, isoslab_status status) {
  const isoslab_context *context = job->context;
  const isoslab_report *call = &context->report;
  isoslab_report *all = &job->report;
  if (*call->device)
    snprintf(job->device_names, sizeof job->device_names, "%s", call->device);
  all->slab_count = isoslab_max(all->slab_count, call->slab_count);
  all->peak_device_bytes = isoslab_max(all->peak_device_bytes, call->peak_device_bytes);
  all->peak_host_bytes = isoslab_max(all->peak_host_bytes, call->peak_host_bytes);
  all->uploaded_bytes += call->uploaded_bytes;
  all->open_seconds += call->open_seconds;
  all->needed_host_bytes = call->needed_host_bytes;
  all->needed_device_bytes = call->needed_device_bytes;
  if (*context->warning.message)
    job->warning = context->warning;
  if (status != ISOSLAB_OK)
    isoslab_record_fault(&job->fault, status, "%s", context->fault.message);
  return status;
}

static int relay_progress(void *user, double fraction) {
  paths_job *job = user;
  job->fraction = fmax(job->fraction, job->stage_start + fraction * job->stage_share);
  return job->progress(job->progress_user, fmin(job->fraction, 1));
}

static void begin_stage(paths_job *job, double share) {
  job->stage_start += job->stage_share;
  job->stage_share = share;
}

static isoslab_status describe(paths_job *job, const isoslab_volume *volume,
                               const isoslab_path_options *options) {
  isoslab_fault *fault = &job->fault;
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_path_options, skip_axis), "options",
                                   fault));
  ISOSLAB_TRY(isoslab_adopt_extent(&job->volume, volume, fault));
  ISOSLAB_TRY(isoslab_check_volume_data(&job->volume, fault));
  if (isnan(job->options.threshold) || (unsigned)job->options.pore > ISOSLAB_PHASE_DEFAULT)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the threshold or the pore phase is invalid");
  if (job->volume.coordinates[0] || job->volume.positions || job->volume.is_on_device ||
      memcmp(job->volume.dims, job->volume.whole_dims, sizeof job->volume.dims) != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "paths are measured on a whole image in host memory");
  const isoslab_preparation *steps = job->volume.preparation;
  isoslab_volume prepared = job->volume;
  if (steps) {
    prepared = isoslab_volume_defaults();
    ISOSLAB_TRY(isoslab_paths_note_call(
        job, isoslab_describe_prepared(job->context, &job->volume, &prepared)));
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

static isoslab_status check_default_side(paths_job *job) {
  uint64_t pores = 0, counted = 0;
  for (uint64_t i = 0; i < job->voxel_count; ++i) {
    pores += job->phases[i] == VOXEL_PORE;
    counted += job->phases[i] != VOXEL_UNCOUNTED;
  }
  if (!isoslab_is_mostly_pore(pores, counted))
    return ISOSLAB_OK;
  isoslab_histogram *histogram;
  ISOSLAB_TRY(
      isoslab_paths_note_call(job, isoslab_make_histogram(job->context, &job->volume, &histogram)));
  isoslab_status status = isoslab_check_default_side(histogram, pores, counted, &job->fault);
  isoslab_histogram_destroy(histogram);
  return status;
}

static isoslab_status measure(paths_job *job) {
  job->phases = malloc(job->voxel_count);
  job->field = malloc(job->field_size);
  job->paths = calloc(1, sizeof *job->paths);
  job->team = isoslab_team_create(isoslab_thread_count(job->context));
  if (!job->phases || !job->field || !job->paths || !job->team)
    return isoslab_out_of_memory(&job->fault, job->voxel_count + job->field_size);
  begin_stage(job, 0.1);
  ISOSLAB_TRY(isoslab_paths_find_phases(job));
  if (job->options.pore == ISOSLAB_PHASE_DEFAULT)
    ISOSLAB_TRY(check_default_side(job));
  begin_stage(job, 0.15);
  ISOSLAB_TRY(isoslab_paths_measure_wall(job));
  for (int axis = 0; axis < 3; ++axis) {
    begin_stage(job, 0.25);
    ISOSLAB_TRY(isoslab_paths_measure_tortuosity(job, axis));
  }
  return ISOSLAB_OK;
}

/* The phases, the field, and the solver's speeds and sides. */
static isoslab_status count_held_bytes(paths_job *job, uint64_t *held) {
  paths_selection pores = {job, VOXEL_PORE, -1};
  const isoslab_volume marks = isoslab_paths_select(&pores);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.speed = &marks;
  ISOSLAB_TRY(isoslab_paths_note_call(
      job, isoslab_distance_field_size(job->context, &marks, &options, held)));
  *held +=
      job->field_size - job->voxel_count * sizeof(float) + job->voxel_count + PATHS_SCRATCH_BYTES;
  return ISOSLAB_OK;
}

/* The calls get what that leaves of the budget. */
static void measure_within_budget(paths_job *job) {
  isoslab_context *context = job->context;
  uint64_t held = 0;
  if (count_held_bytes(job, &held) != ISOSLAB_OK)
    return;
  const uint64_t budget = isoslab_host_budget(context), chosen = context->host_budget;
  if (held >= budget) {
    job->report.needed_host_bytes = held + 1;
  } else {
    isoslab_set_host_budget(context, budget - held);
    isoslab_pool_set_budget(context->pool, budget - held);
    measure(job);
    isoslab_set_host_budget(context, chosen);
    job->report.peak_host_bytes += held;
    job->report.needed_host_bytes += job->report.needed_host_bytes ? held : 0;
  }
  if (job->report.needed_host_bytes == 0)
    return;
  isoslab_clear_fault(&job->fault);
  isoslab_record_fault(&job->fault, ISOSLAB_ERROR_BUDGET,
                       "the distance field needs at least %.1f MiB, and the host budget leaves it "
                       "%.1f MiB",
                       ceil(10.0 * (double)job->report.needed_host_bytes / ISOSLAB_MIB) / 10,
                       floor(10.0 * (double)budget / ISOSLAB_MIB) / 10);
}

/* Leaves the context as one call would. */
static isoslab_status conclude(paths_job *job, double start_time) {
  isoslab_context *context = job->context;
  ISOSLAB_TRY(isoslab_begin_call(context));
  context->fault = job->fault;
  context->warning = job->warning;
  isoslab_end_call(context);
  memcpy(context->device_names, job->device_names, sizeof job->device_names);
  context->report = job->report;
  context->report.device = context->device_names;
  context->report.total_seconds = isoslab_now() - start_time;
  return job->fault.status;
}

isoslab_status isoslab_measure_paths(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_path_options *options, isoslab_paths **paths) {
  if (paths)
    *paths = NULL;
  if (!context || !volume || !options || !paths || context->is_busy)
    return isoslab_refuse_call(context, "the volume, the options or the result pointer is NULL");
  const double start_time = isoslab_now();
  paths_job job = {.context = context,
                   .options = isoslab_path_defaults(),
                   .progress = context->progress,
                   .progress_user = context->progress_user};
  isoslab_set_progress(context, job.progress ? relay_progress : NULL, &job);
  if (describe(&job, volume, options) == ISOSLAB_OK)
    measure_within_budget(&job);
  isoslab_set_progress(context, job.progress, job.progress_user);
  isoslab_team_destroy(job.team);
  free(job.phases);
  free(job.field);
  if (job.fault.status == ISOSLAB_OK)
    *paths = job.paths;
  else
    free(job.paths);
  return conclude(&job, start_time);
}

void isoslab_paths_destroy(isoslab_paths *paths) {
  free(paths);
}
