/* Checks the arguments, and derives the refined grid and this rank's share of it. */
#include "flow/flow_job.h"

#include "volume/inputs.h"

#include <inttypes.h>
#include <math.h>

#define REFUSE(...) ISOSLAB_FAIL(job->fault, ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define EXCEED(...) ISOSLAB_FAIL(job->fault, ISOSLAB_ERROR_LIMIT, __VA_ARGS__)

/* Slabs are whole blocks of the last level that is split. More such levels leave less for every
 * rank to hold whole, but make the slabs less even. */
enum { LEAST_BLOCKS_PER_RANK = 6 };

static isoslab_status adopt_ranks(flow_job *job) {
  isoslab_ranks ranks = isoslab_ranks_defaults();
  if (job->options.ranks)
    ISOSLAB_TRY(isoslab_adopt_struct(&ranks, sizeof ranks, job->options.ranks,
                                     ISOSLAB_SIZE_THROUGH(isoslab_ranks, user), "ranks struct",
                                     job->fault));
  if ((unsigned)ranks.rank >= (unsigned)ranks.rank_count || ranks.rank_count < 1)
    return REFUSE("there is no rank %d among %d", ranks.rank, ranks.rank_count);
  if (ranks.rank_count > 1 && !(ranks.minimum && ranks.sum && ranks.exchange))
    return REFUSE("several ranks need the functions `minimum`, `sum` and `exchange`");
  job->ranks = ranks;
  return ISOSLAB_OK;
}

static bool is_positive(double value) {
  return value > 0 && isfinite(value);
}

static isoslab_status check_options(const flow_job *job) {
  const isoslab_flow_options *options = &job->options;
  if (isnan(options->threshold) || (unsigned)options->pore > ISOSLAB_PHASE_DEFAULT)
    return REFUSE("the threshold or the pore phase is invalid");
  if ((unsigned)options->axes > 7 || (unsigned)options->only > ISOSLAB_FLOW_CONDUCTION)
    return REFUSE("the axes or the choice of problems is invalid");
  if (options->refine < 1 || options->refine > ISOSLAB_MAX_REFINE)
    return REFUSE("voxels can be split from 1 to %d ways a side, not %d", ISOSLAB_MAX_REFINE,
                  options->refine);
  if (!(options->tolerance >= ISOSLAB_LEAST_FLOW_TOLERANCE &&
        options->tolerance <= ISOSLAB_MOST_FLOW_TOLERANCE))
    return REFUSE("the tolerance is %g; it must be from %g to %g", options->tolerance,
                  ISOSLAB_LEAST_FLOW_TOLERANCE, ISOSLAB_MOST_FLOW_TOLERANCE);
  if (options->maximum_iterations < 0 || options->maximum_iterations > ISOSLAB_MAX_FLOW_ITERATIONS)
    return REFUSE("the limit on iterations is %d; it must be from 0 (automatic) to %d",
                  options->maximum_iterations, ISOSLAB_MAX_FLOW_ITERATIONS);
  if (!is_positive(options->pressure_drop) || !is_positive(options->viscosity))
    return REFUSE("the pressure drop and the viscosity must be finite and above 0");
  for (int axis = 0; axis < 3; axis++)
    if (!flow_has_stokes(job) && flow_wants_stokes_fields(job, axis))
      return REFUSE("conduction alone gives no velocity or pressure");
  return ISOSLAB_OK;
}

static isoslab_status describe_image(flow_job *job) {
  const isoslab_volume *volume = &job->volume;
  if (volume->coordinates[0] || volume->positions || volume->is_on_device ||
      memcmp(volume->dims, volume->whole_dims, sizeof volume->dims) != 0)
    return REFUSE("flow is solved on a whole image, in host memory or read in slices");
  job->image = *volume;
  if (volume->preparation) {
    job->image = isoslab_volume_defaults();
    ISOSLAB_TRY(isoslab_note_call(&job->calls,
                                  isoslab_describe_prepared(job->context, volume, &job->image)));
    if (volume->preparation->downsample > 1 && volume->point_flags)
      return REFUSE("flags cannot be downsampled");
  }
  const int64_t *dims = job->image.dims;
  if (dims[0] * dims[1] * dims[2] == 0 || (dims[0] > 1) + (dims[1] > 1) + (dims[2] > 1) < 2)
    return REFUSE("flow needs an image with at least 2 samples along two axes, but this one has "
                  "%" PRId64 " x %" PRId64 " x %" PRId64,
                  dims[0], dims[1], dims[2]);
  return ISOSLAB_OK;
}

static isoslab_status set_spacing(flow_job *job) {
  const double *direction = job->image.direction;
  double least = INFINITY, most = 0;
  for (int axis = 0; axis < 3; axis++) {
    for (int other = 0; other <= axis; other++) {
      double skew = other == axis ? -1 : 0;
      for (int row = 0; row < 9; row += 3)
        skew += direction[row + axis] * direction[row + other];
      if (!(fabs(skew) < 1e-3))
        return REFUSE("the image's directions must be perpendicular and of unit length, so a "
                      "sheared scan, as from a tilted gantry, must be resampled first");
    }
    const double spacing = fabs(job->image.spacing[axis]);
    if (!flow_has_axis(job, axis))
      continue;
    if (!(spacing >= 1e-20 && spacing <= 1e20))
      return REFUSE("the spacing along %c must be from 1e-20 to 1e20, not %g", 'x' + axis, spacing);
    least = fmin(least, spacing);
    most = fmax(most, spacing);
  }
  if (most > least * ISOSLAB_MAX_FLOW_SPACING_RATIO)
    return EXCEED("the spacings range from %g to %g; for flow their ratio may be at most %d", least,
                  most, ISOSLAB_MAX_FLOW_SPACING_RATIO);
  job->unit = least / job->options.refine;
  for (int axis = 0; axis < 3; axis++) {
    const float slope =
        flow_has_axis(job, axis) ? (float)(least / fabs(job->image.spacing[axis])) : 0;
    job->constants.slopes[axis] = slope;
    job->constants.weights[axis] = slope * slope;
  }
  return ISOSLAB_OK;
}

static isoslab_status refine(flow_job *job) {
  int64_t *dims = job->dims;
  for (int axis = 0; axis < 3; axis++) {
    job->refine[axis] = flow_has_axis(job, axis) ? job->options.refine : 1;
    dims[axis] = job->image.dims[axis] * job->refine[axis];
    if (dims[axis] > ISOSLAB_MAX_AXIS_LENGTH)
      return EXCEED("after refining, an axis may have at most 2^24 voxels");
  }
  if (dims[0] * dims[1] > ISOSLAB_MAX_FLOW_SLICE)
    return EXCEED("a slice has %" PRId64 " x %" PRId64
                  " voxels after refining; for flow it may have at most 2^28",
                  dims[0], dims[1]);
  job->x_bits = (int)isoslab_highest_bit(dims[0]) + 1;
  return ISOSLAB_OK;
}

isoslab_status flow_choose_axes(flow_job *job, bool lacks_corners) {
  const isoslab_preparation *steps = job->volume.preparation;
  const bool has_cylinder = steps && steps->cylinder != ISOSLAB_CYLINDER_NONE;
  const bool is_round = (has_cylinder || lacks_corners) && flow_has_axis(job, 2);
  isoslab_fault *warning = &job->calls.warning;
  job->axes = job->options.axes;
  for (int axis = 0; axis < 3; axis++) {
    if (job->options.axes >> axis & 1 && !flow_has_axis(job, axis))
      return REFUSE("the image is one sample thick along %c, so nothing flows that way",
                    'x' + axis);
    if (job->options.axes == 0 && flow_has_axis(job, axis) && (!is_round || axis == 2))
      job->axes |= 1 << axis;
  }
  if (is_round && job->axes & (ISOSLAB_AXIS_X | ISOSLAB_AXIS_Y) &&
      !strstr(warning->message, "no end faces"))
    isoslab_extend_fault(warning, ISOSLAB_ERROR_ARGUMENT,
                         "a cylinder has no end faces across x and y, so only the results along z "
                         "describe the material");
  return ISOSLAB_OK;
}

/* Ranks that get nothing come last. */
static void share_slices(flow_job *job) {
  const int64_t depth = job->image.dims[2], rank = job->ranks.rank, count = job->ranks.rank_count;
  job->split_levels = 1;
  while (job->split_levels < FLOW_MOST_SPLIT_LEVELS &&
         depth >> (job->split_levels + 1) >= LEAST_BLOCKS_PER_RANK * count)
    job->split_levels++;
  const int64_t thickness = INT64_C(1) << job->split_levels;
  const int64_t blocks = (depth + thickness - 1) / thickness;
  const int64_t first = rank * (blocks / count) + (int64_t)isoslab_min(rank, blocks % count);
  const int64_t end = first + blocks / count + (rank < blocks % count);
  job->first_slice = (int64_t)isoslab_min(first * thickness, depth);
  job->end_slice = (int64_t)isoslab_min(end * thickness, depth);
}

isoslab_status flow_describe(flow_job *job, const isoslab_volume *volume,
                             const isoslab_flow_options *options) {
  job->options = isoslab_flow_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&job->options, sizeof job->options, options,
                                   ISOSLAB_SIZE_THROUGH(isoslab_flow_options, ranks), "options",
                                   job->fault));
  ISOSLAB_TRY(adopt_ranks(job));
  ISOSLAB_TRY(check_options(job));
  ISOSLAB_TRY(isoslab_adopt_extent(&job->volume, volume, job->fault));
  ISOSLAB_TRY(describe_image(job));
  ISOSLAB_TRY(set_spacing(job));
  ISOSLAB_TRY(refine(job));
  ISOSLAB_TRY(flow_choose_axes(job, false));
  share_slices(job);
  return ISOSLAB_OK;
}
