/* The public call: its checks, its memory and the order of its steps. */
#include "paths/pore_paths.h"

#include "measure/side.h"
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
  if (job->volume.coordinates[0] || job->volume.positions || job->volume.is_on_device ||
      memcmp(job->volume.dims, job->volume.whole_dims, sizeof job->volume.dims) != 0)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "paths are measured on a whole image in host memory");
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
  uint64_t pores = 0, counted = 0;
  for (uint64_t i = 0; i < job->voxel_count; ++i) {
    pores += job->phases[i] == VOXEL_PORE;
    counted += job->phases[i] != VOXEL_UNCOUNTED;
  }
  if (!isoslab_is_mostly_pore(pores, counted))
    return ISOSLAB_OK;
  isoslab_histogram *histogram;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_make_histogram(job->calls.context, &job->volume, &histogram)));
  isoslab_status status = isoslab_check_default_side(histogram, pores, counted, &job->calls.fault);
  isoslab_histogram_destroy(histogram);
  return status;
}

static isoslab_status measure(pore_paths *job, uint64_t held) {
  job->phases = malloc(job->voxel_count);
  job->field = malloc(job->field_size);
  job->paths = calloc(1, sizeof *job->paths);
  job->team = isoslab_team_create(isoslab_thread_count(job->calls.context));
  if (!job->phases || !job->field || !job->paths || !job->team)
    return isoslab_out_of_memory(&job->calls.fault, job->voxel_count + job->field_size);
  isoslab_next_call(&job->calls, 0.1, held);
  ISOSLAB_TRY(isoslab_paths_find_phases(job));
  if (job->options.pore == ISOSLAB_PHASE_DEFAULT)
    ISOSLAB_TRY(check_default_side(job));
  isoslab_next_call(&job->calls, 0.25, held);
  ISOSLAB_TRY(isoslab_paths_measure_wall(job));
  for (int axis = 0; axis < 3; ++axis) {
    isoslab_next_call(&job->calls, 0.25 * (axis + 2), held);
    ISOSLAB_TRY(isoslab_paths_measure_tortuosity(job, axis));
  }
  return ISOSLAB_OK;
}

/* The phases, the field, and the solver's speeds and sides. */
static isoslab_status count_held_bytes(pore_paths *job, uint64_t *held) {
  paths_selection pores = {job, VOXEL_PORE, -1};
  const isoslab_volume marks = isoslab_paths_select(&pores);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.speed = &marks;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_distance_field_size(job->calls.context, &marks, &options, held)));
  *held +=
      job->field_size - job->voxel_count * sizeof(float) + job->voxel_count + PATHS_SCRATCH_BYTES;
  return ISOSLAB_OK;
}

/* The calls get what that leaves of the budget. */
static void measure_within_budget(pore_paths *job) {
  uint64_t held = 0, *needed = &job->calls.report.needed_host_bytes;
  if (count_held_bytes(job, &held) != ISOSLAB_OK)
    return;
  const uint64_t budget = job->calls.host_bytes;
  if (held >= budget)
    *needed = 1;
  else
    measure(job, held);
  if (*needed == 0)
    return;
  *needed += held;
  isoslab_clear_fault(&job->calls.fault);
  isoslab_record_fault(&job->calls.fault, ISOSLAB_ERROR_BUDGET,
                       "the distance field needs at least %.1f MiB, and the host budget leaves it "
                       "%.1f MiB",
                       ceil(10.0 * (double)*needed / ISOSLAB_MIB) / 10,
                       floor(10.0 * (double)budget / ISOSLAB_MIB) / 10);
}

isoslab_status isoslab_measure_paths(isoslab_context *context, const isoslab_volume *volume,
                                     const isoslab_path_options *options, isoslab_paths **paths) {
  if (paths)
    *paths = NULL;
  if (!volume || !options || !paths)
    return isoslab_refuse_call(context, "the volume, the options or the result pointer is NULL");
  pore_paths job = {.options = isoslab_path_defaults()};
  ISOSLAB_TRY(isoslab_begin_calls(&job.calls, context));
  if (describe(&job, volume, options) == ISOSLAB_OK)
    measure_within_budget(&job);
  isoslab_team_destroy(job.team);
  free(job.phases);
  free(job.field);
  if (job.calls.fault.status == ISOSLAB_OK)
    *paths = job.paths;
  else
    free(job.paths);
  return isoslab_end_calls(&job.calls);
}

void isoslab_paths_destroy(isoslab_paths *paths) {
  free(paths);
}
