/* The public call: its checks, the order of its steps, and its counts as figures. */
#include "thickness/thickness_job.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define REFUSE(...) ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define LEAST_STEP 0.01

const char *isoslab_inlet_name(isoslab_inlet inlet) {
  static const char *const names[] = {NULL, "xmin", "xmax", "ymin", "ymax", "zmin", "zmax", "all"};
  return (unsigned)inlet <= ISOSLAB_INLET_ALL ? names[inlet] : NULL;
}

static isoslab_status adopt_options(isoslab_pore_size_options *options,
                                    const isoslab_pore_size_options *given, isoslab_fault *fault) {
  ISOSLAB_TRY(isoslab_adopt_struct(options, sizeof *options, given,
                                   ISOSLAB_SIZE_THROUGH(isoslab_pore_size_options, thickness),
                                   "options", fault));
  if ((unsigned)options->inlet > ISOSLAB_INLET_ALL)
    return REFUSE("%d is not an inlet", (int)options->inlet);
  if (!(options->radius_step >= LEAST_STEP && options->radius_step <= ISOSLAB_MAX_AXIS_LENGTH))
    return REFUSE("the step between radii is %g voxels; it must be from %g to 2^24",
                  options->radius_step, LEAST_STEP);
  if (!(options->metres_per_unit >= 0) || isinf(options->metres_per_unit))
    return REFUSE("the unit is %g metres; it must be positive, or 0 if it is not known",
                  options->metres_per_unit);
  if (!(options->surface_tension > 0) || isinf(options->surface_tension))
    return REFUSE("the surface tension is %g N/m; it must be positive", options->surface_tension);
  if (!(options->contact_angle > 90 && options->contact_angle <= 180))
    return REFUSE(
        "the contact angle is %g degrees; that of a liquid which does not wet is above 90 "
        "and at most 180",
        options->contact_angle);
  return ISOSLAB_OK;
}

static isoslab_status choose_faces(thickness_job *job, isoslab_fault *fault) {
  const int64_t *dims = job->scan->image.dims;
  isoslab_inlet *inlet = &job->options.inlet;
  uint32_t faces = 0;
  for (int axis = 0; axis < 3; ++axis)
    faces |= dims[axis] > 1 ? 3U << 2 * axis : 0;
  faces = faces ? faces : 63;
  if (*inlet == ISOSLAB_INLET_DEFAULT)
    *inlet = (isoslab_inlet)isoslab_highest_bit(faces);
  const uint32_t face = *inlet - ISOSLAB_INLET_X_MIN;
  job->ball.inlet = *inlet == ISOSLAB_INLET_ALL ? faces : faces & 1U << face;
  job->ball.outlet = *inlet == ISOSLAB_INLET_ALL ? 0 : 1U << (face ^ 1);
  return job->ball.inlet
             ? ISOSLAB_OK
             : REFUSE("the inlet cannot be %s, since the image is one voxel thick along %c",
                      isoslab_inlet_name(*inlet), "xyz"[face / 2]);
}

static isoslab_status describe(pore_paths *scan, void *user) {
  thickness_job *job = user;
  const int64_t *dims = scan->image.dims;
  job->scan = scan;
  if (scan->voxel_count > ISOSLAB_MAX_SIZED_VOXELS)
    return ISOSLAB_FAIL(&scan->calls.fault, ISOSLAB_ERROR_LIMIT,
                        "the image has %" PRIu64
                        " voxels, and pore sizes take fewer than 2^32; crop "
                        "or downsample it",
                        scan->voxel_count);
  for (int axis = 0; axis < 3; ++axis)
    job->ball.dims[axis] = (uint32_t)dims[axis];
  job->ball.row_words = (uint32_t)isoslab_divide_up((uint64_t)dims[0], 32);
  job->ball.word_count = job->ball.row_words * job->ball.dims[1] * job->ball.dims[2];
  job->ball.with_image = job->options.thickness != NULL;
  scan->field_size += sizeof(uint32_t); /* for the inlet's parent */
  return choose_faces(job, &scan->calls.fault);
}

/* A face that a mask hides would give a curve of zeros, whatever the pores are like. */
static isoslab_status check_inlet(const thickness_job *job) {
  pore_paths *scan = job->scan;
  if (job->options.inlet == ISOSLAB_INLET_ALL)
    return ISOSLAB_OK;
  const int face = (int)job->options.inlet - ISOSLAB_INLET_X_MIN, axis = face / 2;
  const int fast = axis == 0 ? 1 : 0, slow = axis == 2 ? 1 : 2;
  const int64_t *dims = scan->image.dims, strides[3] = {1, dims[0], dims[0] * dims[1]};
  const uint8_t *phases = scan->phases + (face % 2 ? (dims[axis] - 1) * strides[axis] : 0);
  for (int64_t j = 0; j < dims[slow]; ++j)
    for (int64_t i = 0; i < dims[fast]; ++i)
      if (phases[j * strides[slow] + i * strides[fast]] != VOXEL_UNCOUNTED)
        return ISOSLAB_OK;
  return ISOSLAB_FAIL(&scan->calls.fault, ISOSLAB_ERROR_ARGUMENT,
                      "the inlet cannot be %s, since every voxel of that face is NaN, hidden or "
                      "outside the cylinder; choose another inlet, or crop",
                      isoslab_inlet_name(job->options.inlet));
}

static double percentile(const isoslab_pore_sizes *sizes, uint64_t percent) {
  uint64_t wanted = isoslab_divide_up(sizes->pore_voxels * percent, 100);
  size_t i = 0;
  for (; wanted > sizes->voxels[i]; ++i)
    wanted -= sizes->voxels[i];
  return sizes->radii[i];
}

static double pressure_at(const isoslab_pore_size_options *options, double radius) {
  return options->metres_per_unit > 0
             ? -2 * options->surface_tension * cos(options->contact_angle * M_PI / 180) /
                   (radius * options->metres_per_unit)
             : NAN;
}

static void summarise(const thickness_job *job, isoslab_pore_sizes *sizes) {
  double sum = 0;
  uint64_t drained = 0;
  sizes->radius_count = job->level_count;
  for (uint32_t level = job->level_count; level > 0; --level) {
    const uint64_t *counts = job->counts[level];
    const double radius = sizes->radii[level - 1] = job->radii[level];
    sizes->voxels[level - 1] = counts[ISOSLAB_ANYWHERE];
    sizes->drained_voxels[level - 1] = drained += counts[ISOSLAB_FROM_INLET];
    sizes->pressures[level - 1] = pressure_at(&job->options, radius);
    sum += radius * (double)counts[ISOSLAB_ANYWHERE];
    if (counts[ISOSLAB_AT_OUTLET] && isnan(sizes->breakthrough_radius))
      sizes->breakthrough_radius = radius;
  }
  sizes->breakthrough_pressure = pressure_at(&job->options, sizes->breakthrough_radius);
  sizes->radius_mean = sum / (double)sizes->pore_voxels;
  sizes->radius_percentile_10 = percentile(sizes, 10);
  sizes->radius_median = percentile(sizes, 50);
  sizes->radius_percentile_90 = percentile(sizes, 90);
  sizes->radius_maximum = job->radii[job->level_count];
}

static isoslab_status measure(pore_paths *scan, void *user) {
  thickness_job *job = user;
  isoslab_pore_sizes *sizes = job->sizes = malloc(sizeof *sizes);
  if (!sizes)
    return isoslab_out_of_memory(&scan->calls.fault, sizeof *sizes);
  *sizes = (isoslab_pore_sizes){.pore_voxels = isoslab_paths_count(scan, VOXEL_PORE),
                                .inlet = job->options.inlet,
                                .surface_tension = job->options.surface_tension,
                                .contact_angle = job->options.contact_angle};
  sizes->radius_mean = sizes->radius_percentile_10 = sizes->radius_median =
      sizes->radius_percentile_90 = sizes->radius_maximum = sizes->breakthrough_radius =
          sizes->breakthrough_pressure = NAN;
  if (!sizes->pore_voxels ||
      !isoslab_paths_selects_any(&(paths_selection){scan, VOXEL_SOLID, -1})) {
    for (uint64_t i = 0; i < scan->voxel_count && job->options.thickness; ++i)
      job->options.thickness[i] = scan->phases[i] == VOXEL_PORE ? INFINITY : 0;
    return ISOSLAB_OK;
  }
  ISOSLAB_TRY(check_inlet(job));
  isoslab_paths_next_call(scan, 0.4);
  ISOSLAB_TRY(isoslab_paths_transform(scan));
  ISOSLAB_TRY(isoslab_choose_levels(job));
  ISOSLAB_TRY(
      isoslab_note_call(&scan->calls, isoslab_open_pores(isoslab_paths_next_call(scan, 1), job)));
  summarise(job, sizes);
  return ISOSLAB_OK;
}

isoslab_status isoslab_measure_pore_sizes(isoslab_context *context, const isoslab_volume *volume,
                                          const isoslab_pore_size_options *options,
                                          isoslab_pore_sizes **sizes) {
  if (sizes)
    *sizes = NULL;
  if (!volume || !options || !sizes)
    return isoslab_refuse_call(context, "the volume, the options or the result pointer is NULL");
  thickness_job job = {.options = isoslab_pore_size_defaults()};
  isoslab_fault fault = {0};
  if (adopt_options(&job.options, options, &fault) != ISOSLAB_OK)
    return isoslab_refuse_call(context, fault.message);
  isoslab_path_options pores = isoslab_path_defaults();
  pores.threshold = job.options.threshold;
  pores.pore = job.options.pore;
  const paths_task task = {
      .check = describe, .plan = isoslab_open_pores, .measure = measure, .user = &job};
  const isoslab_status status = isoslab_paths_run(context, volume, &pores, &task);
  if (status == ISOSLAB_OK)
    *sizes = job.sizes;
  else
    free(job.sizes);
  return status;
}

void isoslab_pore_sizes_destroy(isoslab_pore_sizes *sizes) {
  free(sizes);
}
