/* Checks and copies a call's arguments. */
#include "distance/distance_job.h"
#include "volume/inputs.h"

#include <inttypes.h>

#define REFUSE(...) ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define EXCEED(...) ISOSLAB_FAIL(&job->context->fault, ISOSLAB_ERROR_LIMIT, __VA_ARGS__)

static isoslab_status adopt_ranks(isoslab_distance_job *job) {
  isoslab_ranks ranks = isoslab_ranks_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&ranks, sizeof ranks, job->options.ranks,
                                   ISOSLAB_SIZE_THROUGH(isoslab_ranks, user), "ranks struct",
                                   &job->context->fault));
  if (ranks.rank < 0 || ranks.rank >= ranks.rank_count)
    return REFUSE("there is no rank %d among %d", ranks.rank, ranks.rank_count);
  if (ranks.rank_count > 1 && (!ranks.minimum || !ranks.exchange))
    return REFUSE("several ranks need the functions `minimum` and `exchange`");
  job->ranks = ranks;
  return ISOSLAB_OK;
}

static isoslab_status adopt_report(isoslab_distance_job *job) {
  isoslab_distance_report report;
  ISOSLAB_TRY(isoslab_adopt_struct(&report, sizeof report, job->options.report,
                                   ISOSLAB_SIZE_THROUGH(isoslab_distance_report, finish_seconds),
                                   "report", &job->context->fault));
  job->report.struct_size = report.struct_size;
  return ISOSLAB_OK;
}

static isoslab_status check_points(isoslab_distance_job *job) {
  const isoslab_distance_options *options = &job->options;
  isoslab_fault *fault = &job->context->fault;
  if (options->point_type != ISOSLAB_FLOAT32 && options->point_type != ISOSLAB_FLOAT64)
    return REFUSE("the points must be float32 or float64");
  if (options->point_count > 0 && !options->points)
    return REFUSE("the points are NULL");
  if (options->point_count > ISOSLAB_MAX_GRID_POINTS ||
      options->triangle_count > ISOSLAB_MAX_GRID_POINTS)
    return EXCEED("there may be at most %" PRId64 " points, and as many triangles",
                  ISOSLAB_MAX_GRID_POINTS);
  ISOSLAB_TRY(isoslab_check_tuples(options->points, options->point_type, 3, "the points", fault));
  if (options->source == ISOSLAB_FROM_POINTS)
    return ISOSLAB_OK;
  if (options->triangle_count == 0)
    return REFUSE("there are no seeds: the mesh has no triangle");
  if (!options->triangles)
    return options->triangle_count * 3 <= options->point_count
               ? ISOSLAB_OK
               : REFUSE("%" PRIu64 " triangles without ids need more than %" PRIu64 " points",
                        options->triangle_count, options->point_count);
  if (options->index_type != ISOSLAB_INT32 && options->index_type != ISOSLAB_INT64)
    return REFUSE("the triangles' ids must be int32 or int64");
  return isoslab_check_tuples(options->triangles, options->index_type, 3, "the triangles", fault);
}

static isoslab_status check_options(isoslab_distance_job *job) {
  const isoslab_distance_options *options = &job->options;
  if ((unsigned)options->source > ISOSLAB_FROM_VALUES)
    return REFUSE("%d is not a source of distances", (int)options->source);
  if (options->source == ISOSLAB_FROM_LEVEL_SET && !isfinite(options->isovalue))
    return REFUSE("the isovalue is %g; it must be finite", options->isovalue);
  if (!(options->maximum_distance >= 0))
    return REFUSE("the maximum distance is %g; it must be positive, or 0 for none",
                  options->maximum_distance);
  if (options->exact && options->speed)
    return REFUSE("the exact transform takes no speed");
  if (options->exact && options->source > ISOSLAB_FROM_NODES)
    return REFUSE("the exact transform starts from a mask or a level set, and nothing else");
  if (options->inside && options->source != ISOSLAB_FROM_VALUES)
    return REFUSE("an inside mask goes only with known values");
  if (options->keep_on_device && (options->source > ISOSLAB_FROM_NODES || options->ranks))
    return REFUSE("distances that are kept on a device start from a mask or a level set, and take "
                  "no ranks");
  if (options->maximum_distance == 0)
    job->options.maximum_distance = INFINITY;
  job->is_signed = !options->is_unsigned && options->source != ISOSLAB_FROM_NODES &&
                   options->source != ISOSLAB_FROM_POINTS &&
                   (options->source != ISOSLAB_FROM_VALUES || options->inside);
  return isoslab_has_samples(job) ? ISOSLAB_OK : check_points(job);
}

static isoslab_status adopt_image(isoslab_distance_job *job, isoslab_volume *own,
                                  const isoslab_volume *given, const char *name) {
  ISOSLAB_TRY(isoslab_adopt_extent(own, given, &job->context->fault));
  if (own->coordinates[0] || own->coordinates[1] || own->coordinates[2] || own->positions)
    return REFUSE("%s must be an image, not a rectilinear or curvilinear grid", name);
  if (own->is_on_device && !job->options.keep_on_device)
    return REFUSE("%s is on a device: distances need it in host memory, or keep_on_device", name);
  if (!own->is_on_device && job->options.keep_on_device)
    return REFUSE("%s must be on the device, since the distances are kept there", name);
  if (own->preparation)
    return REFUSE("%s has a preparation: distances need the image from isoslab_prepare()", name);
  const int64_t *dims = own->whole_dims;
  if (dims[0] < 1 || dims[1] < 1 || dims[2] < 1)
    return REFUSE("%s has no nodes: it is %" PRId64 " x %" PRId64 " x %" PRId64, name, dims[0],
                  dims[1], dims[2]);
  if (dims[0] * dims[1] > ISOSLAB_MAX_SLICE_SAMPLES ||
      dims[0] * dims[1] * dims[2] > ISOSLAB_MAX_SAMPLES)
    return EXCEED("%s may have at most 2^32 nodes in a slice and 2^48 in all", name);
  return ISOSLAB_OK;
}

static isoslab_status check_axes(isoslab_distance_job *job) {
  const double *direction = job->volume.direction;
  for (int a = 0; a < 3; a++) {
    if (!isfinite(job->volume.origin[a]) || !isfinite(job->volume.spacing[a]))
      return REFUSE("the origin and the spacing must be finite");
    for (int b = 0; b <= a; b++) {
      double dot = direction[a] * direction[b] + direction[3 + a] * direction[3 + b] +
                   direction[6 + a] * direction[6 + b];
      /* Headers often give directions to only a few digits. */
      if (!(fabs(dot - (a == b)) < 1e-3))
        return REFUSE(
            "the grid's directions must be perpendicular and of unit length, so a sheared "
            "scan must be resampled first");
    }
  }
  return ISOSLAB_OK;
}

static isoslab_status set_spacing(isoslab_distance_job *job) {
  double least = INFINITY, most = 0;
  for (int axis = 0; axis < 3; axis++) {
    double spacing = fabs(job->volume.spacing[axis]);
    if (job->dims[axis] == 1)
      continue;
    if (spacing < 1e-20 || spacing > 1e20)
      return REFUSE("the spacing along %c is %g; its size must be from 1e-20 to 1e20", 'x' + axis,
                    job->volume.spacing[axis]);
    least = fmin(least, spacing);
    most = fmax(most, spacing);
  }
  if (most > least * ISOSLAB_MAX_SPACING_RATIO * (1 + 1e-9))
    return EXCEED("the spacings range from %g to %g; their ratio may be at most %g", least, most,
                  ISOSLAB_MAX_SPACING_RATIO);
  job->unit = most > 0 ? least : 1;
  for (int axis = 0; axis < 3; axis++)
    job->steps[axis] = job->dims[axis] > 1 ? fabs(job->volume.spacing[axis]) / job->unit : 1;
  return ISOSLAB_OK;
}

static isoslab_status set_part(isoslab_distance_job *job) {
  int64_t start = job->volume.whole_start[2], length = job->dims[2];
  int64_t first = job->options.ranks ? job->ranks.first_slice : start;
  int64_t count = job->options.ranks ? job->ranks.slice_count : length;
  if (count == 0)
    first = start;
  if (count < 0 || count > length || first < start || first > start + length - count)
    return REFUSE("rank %d's %" PRId64 " slices from %" PRId64 " are not within the grid's %" PRId64
                  " from %" PRId64,
                  job->ranks.rank, count, first, length, start);
  job->first_slice = first - start;
  job->slice_count = count;
  job->slice = (uint64_t)(job->dims[0] * job->dims[1]);
  job->node_count = job->slice * (uint64_t)count;
  job->row_words = isoslab_divide_up((uint64_t)job->dims[0], 32);
  return ISOSLAB_OK;
}

/* The volume must hold this rank's slices, and `margin` more on each side. */
static isoslab_status check_samples(isoslab_distance_job *job, const isoslab_volume *volume,
                                    int64_t margin, const char *name) {
  if (job->slice_count == 0)
    return ISOSLAB_OK;
  int64_t first = job->first_slice, last = first + job->slice_count - 1;
  first = volume->whole_start[2] + (first > 0 ? first - margin : 0);
  last = volume->whole_start[2] + (last + 1 < job->dims[2] ? last + margin : last);
  if (volume->dims[0] != job->dims[0] || volume->dims[1] != job->dims[1] ||
      volume->start[2] > first || volume->start[2] + volume->dims[2] <= last)
    return REFUSE("%s must hold all of x and y, and slices %" PRId64 " to %" PRId64, name, first,
                  last);
  return isoslab_check_volume_data(volume, &job->context->fault);
}

static isoslab_status adopt_companion(isoslab_distance_job *job, isoslab_volume *own,
                                      const isoslab_volume *given, const char *name) {
  if (!given)
    return ISOSLAB_OK;
  ISOSLAB_TRY(adopt_image(job, own, given, name));
  const int64_t *dims = own->whole_dims;
  if (memcmp(dims, job->dims, sizeof job->dims) != 0)
    return REFUSE("the grids do not match: %s is %" PRId64 " x %" PRId64 " x %" PRId64
                  ", and the volume is %" PRId64 " x %" PRId64 " x %" PRId64,
                  name, dims[0], dims[1], dims[2], job->dims[0], job->dims[1], job->dims[2]);
  for (int axis = 0; axis < 3; axis++) {
    double spacing = own->spacing[axis], other = job->volume.spacing[axis];
    if (dims[axis] > 1 && !(fabs(spacing - other) <= 1e-5 * fabs(other)))
      return REFUSE("the grids do not match: the spacing along %c is %g for %s and %g for "
                    "the volume",
                    'x' + axis, spacing, name, other);
  }
  return check_samples(job, own, 0, name);
}

isoslab_status isoslab_adopt_distance(isoslab_distance_job *job, const isoslab_volume *volume,
                                      const isoslab_distance_options *options) {
  job->ranks = isoslab_ranks_defaults();
  job->options = isoslab_distance_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_distance_options, report),
                                   "options struct", &job->context->fault));
  if (job->options.ranks)
    ISOSLAB_TRY(adopt_ranks(job));
  if (job->options.report)
    ISOSLAB_TRY(adopt_report(job));
  ISOSLAB_TRY(check_options(job));
  ISOSLAB_TRY(adopt_image(job, &job->volume, volume, "the volume"));
  memcpy(job->dims, job->volume.whole_dims, sizeof job->dims);
  ISOSLAB_TRY(check_axes(job));
  ISOSLAB_TRY(set_spacing(job));
  ISOSLAB_TRY(set_part(job));
  if (job->options.exact)
    ISOSLAB_TRY(isoslab_choose_metric(job));
  if (isoslab_has_samples(job))
    ISOSLAB_TRY(check_samples(job, &job->volume, 1, "the volume"));
  ISOSLAB_TRY(adopt_companion(job, &job->speed, job->options.speed, "the speed"));
  return adopt_companion(job, &job->inside, job->options.inside, "the inside mask");
}
