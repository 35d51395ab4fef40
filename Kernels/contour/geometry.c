/* Turns a volume's geometry and an isovalue into the constants that kernels use. */
#include "contour/contour_job.h"
#include "volume/inputs.h"
#include "volume/threshold.h"

#include <float.h>
#include <math.h>

typedef isoslab_vector_double vector;

/* Float is precise enough if it has this many values between neighbouring samples. */
#define FLOAT_STEPS_PER_CELL 16

static double part(vector v, int axis) {
  return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static vector magnitudes(vector v) {
  return (vector){fabs(v.x), fabs(v.y), fabs(v.z)};
}

static vector whole_edge(const isoslab_job *job, int axis) {
  return isoslab_times_double(job->frame.steps[axis], (double)job->volume.whole_dims[axis]);
}

/* Returns the largest magnitude that each coordinate, or any partial sum of it, has in the whole
 * volume. */
static vector reach(const isoslab_job *job) {
  vector low = job->frame.origin, high = low, span = {0, 0, 0};
  for (int axis = 0; axis < 3; axis++) {
    vector edge = whole_edge(job, axis);
    low = isoslab_plus_double(low, (vector){fmin(edge.x, 0), fmin(edge.y, 0), fmin(edge.z, 0)});
    high = isoslab_plus_double(high, (vector){fmax(edge.x, 0), fmax(edge.y, 0), fmax(edge.z, 0)});
    span = isoslab_plus_double(span, magnitudes(edge));
  }
  return (vector){fmax(fmax(-low.x, high.x), span.x), fmax(fmax(-low.y, high.y), span.y),
                  fmax(fmax(-low.z, high.z), span.z)};
}

static bool float_separates_samples(const isoslab_job *job, vector farthest) {
  for (int axis = 0; axis < 3; axis++) {
    bool separates = false;
    for (int c = 0; c < 3; c++)
      separates |= fabs(part(job->frame.steps[axis], c)) >=
                   FLOAT_STEPS_PER_CELL * fmax(part(farthest, c) * FLT_EPSILON, FLT_MIN);
    if (!separates)
      return false;
  }
  return true;
}

/* The widest gap between neighbouring floats below a magnitude. */
static double float_gap(double magnitude) {
  return ldexp(FLT_EPSILON, ilogb(fmax(nextafter(magnitude, 0), DBL_MIN)));
}

/* Returns how far apart two positions can be in one coordinate and still round to the same
 * float. Each product and each sum in isoslab_image_position() adds one gap. */
static double rounding_along(const isoslab_job *job, vector farthest, int coordinate) {
  double rounding = float_gap(part(farthest, coordinate)), sum = 0;
  for (int axis = 0; axis < 3; axis++) {
    double product = fabs(part(whole_edge(job, axis), coordinate));
    if (product > 0)
      rounding += float_gap(product) + (sum > 0 ? float_gap(sum + product) : 0);
    sum += product;
  }
  return rounding;
}

/* Converts that distance to indices, and adds the rounding of the index itself. Points on
 * different edges are kept this far apart in some index, so they differ as floats. */
static vector float_margins(const isoslab_job *job, vector farthest) {
  vector rounding = {rounding_along(job, farthest, 0), rounding_along(job, farthest, 1),
                     rounding_along(job, farthest, 2)};
  double margins[3];
  for (int axis = 0; axis < 3; axis++)
    margins[axis] =
        isoslab_dot_double(magnitudes(job->frame.duals[axis]), rounding) * job->frame.dual_scale +
        float_gap((double)job->volume.whole_dims[axis]);
  return (vector){margins[0], margins[1], margins[2]};
}

static double fit_margin(double margin, bool has_double_points) {
  if (has_double_points && margin > ISOSLAB_SLIGHT_MARGIN)
    margin /= ISOSLAB_DOUBLE_STEPS;
  return fmin(margin, ISOSLAB_WIDEST_MARGIN);
}

static void choose_precision(isoslab_job *job, bool needs_double) {
  isoslab_precision precision = job->options->precision;
  job->grid.has_double_points =
      precision == ISOSLAB_PRECISION_AUTO ? needs_double : precision == ISOSLAB_PRECISION_DOUBLE;
}

static isoslab_status set_frame(isoslab_job *job, isoslab_fault *fault) {
  const isoslab_volume *volume = &job->volume;
  const double *d = volume->direction, *spacing = volume->spacing;
  vector axes[3] = {{d[0], d[3], d[6]}, {d[1], d[4], d[7]}, {d[2], d[5], d[8]}};
  double determinant = isoslab_dot_double(axes[0], isoslab_cross_double(axes[1], axes[2]));
  if (!isnormal(determinant))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the direction matrix is singular or not finite");
  isoslab_frame_double *frame = &job->frame;
  frame->origin = (vector){volume->origin[0], volume->origin[1], volume->origin[2]};
  job->grid.is_mirrored = (determinant < 0) != (bool)job->grid.caps_below;
  for (int axis = 0; axis < 3; axis++) {
    if (!isnormal(spacing[axis]))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "the %c spacing is %g; it must be finite and not zero", "xyz"[axis],
                          spacing[axis]);
    job->grid.is_mirrored ^= spacing[axis] < 0;
    frame->steps[axis] = isoslab_times_double(axes[axis], spacing[axis]);
    frame->origin = isoslab_plus_double(
        frame->origin, isoslab_times_double(frame->steps[axis], (double)volume->whole_start[axis]));
    frame->duals[axis] =
        isoslab_times_double(isoslab_cross_double(axes[(axis + 1) % 3], axes[(axis + 2) % 3]),
                             1 / determinant / spacing[axis]);
    frame->dual_scale = fmax(frame->dual_scale, isoslab_largest_part_double(frame->duals[axis]));
  }
  for (int axis = 0; axis < 3; axis++)
    frame->duals[axis] = isoslab_times_double(frame->duals[axis], 1 / frame->dual_scale);
  return ISOSLAB_OK;
}

static isoslab_status set_image(isoslab_job *job, isoslab_fault *fault) {
  ISOSLAB_TRY(set_frame(job, fault));
  vector origin = job->frame.origin, farthest = reach(job);
  double largest = isoslab_largest_part_double(farthest);
  bool must_be_float = job->options->precision == ISOSLAB_PRECISION_FLOAT;
  if (!isfinite(origin.x + origin.y + origin.z) ||
      !(largest <= (must_be_float ? FLT_MAX : DBL_MAX)))
    return ISOSLAB_FAIL(
        fault, ISOSLAB_ERROR_ARGUMENT,
        "the origin (%g, %g, %g) and spacing give positions that are not finite in %s precision",
        origin.x, origin.y, origin.z, must_be_float ? "float" : "double");
  vector margins = float_margins(job, farthest);
  choose_precision(job, largest > FLT_MAX || !float_separates_samples(job, farthest) ||
                            isoslab_largest_part_double(margins) > ISOSLAB_WIDEST_MARGIN);
  bool is_double = job->grid.has_double_points;
  margins = job->grid.keeps_no_margin ? (vector){0, 0, 0} : margins;
  job->frame.margins = (vector){fit_margin(margins.x, is_double), fit_margin(margins.y, is_double),
                                fit_margin(margins.z, is_double)};
  return ISOSLAB_OK;
}

static isoslab_status set_grid_positions(isoslab_job *job, isoslab_fault *fault) {
  const isoslab_volume *volume = &job->volume;
  const void *const *axes = volume->coordinates;
  if (volume->positions ? axes[0] || axes[1] || axes[2] : !axes[0] || !axes[1] || !axes[2])
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "a grid needs either positions or coordinates for all three axes");
  if (volume->position_type != ISOSLAB_FLOAT32 && volume->position_type != ISOSLAB_FLOAT64)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "positions must be float32 or float64");
  for (int axis = 0; axis < 3; axis++)
    ISOSLAB_TRY(isoslab_check_tuples(volume->positions ? volume->positions : axes[axis],
                                     volume->position_type, 1, "the positions", fault));
  job->grid.layout = volume->positions ? ISOSLAB_LAYOUT_CURVILINEAR : ISOSLAB_LAYOUT_RECTILINEAR;
  job->grid.position_type = volume->position_type;
  job->uses_double = volume->position_type == ISOSLAB_FLOAT64;
  choose_precision(job, job->uses_double);
  return ISOSLAB_OK;
}

isoslab_status isoslab_set_geometry(isoslab_job *job, isoslab_fault *fault) {
  const isoslab_volume *volume = &job->volume;
  ISOSLAB_TRY(isoslab_is_image(volume) ? set_image(job, fault) : set_grid_positions(job, fault));
  job->uses_double |= job->grid.has_double_points || volume->type == ISOSLAB_FLOAT64;
  return ISOSLAB_OK;
}

static isoslab_vector_float narrow(vector v) {
  return (isoslab_vector_float){(float)v.x, (float)v.y, (float)v.z};
}

bool isoslab_set_pass(isoslab_pass *pass, const isoslab_job *job, const isoslab_slab *slab,
                      double isovalue) {
  isoslab_threshold threshold = isoslab_threshold_of(job->volume.type, isovalue);
  *pass = (isoslab_pass){
      .slab = slab, .isovalue = isovalue, .grid = slab->grid, .frame_double = job->frame};
  pass->grid.threshold = threshold.bits;
  isoslab_frame_double *wide = &pass->frame_double;
  isoslab_frame_float *frame = &pass->frame_float;
  frame->origin = narrow(wide->origin);
  for (int axis = 0; axis < 3; axis++) {
    frame->steps[axis] = narrow(wide->steps[axis]);
    frame->duals[axis] = narrow(wide->duals[axis]);
  }
  frame->margins = narrow(wide->margins);
  frame->dual_scale = (float)wide->dual_scale;
  wide->level = isoslab_wide_level(job->volume.type, isovalue);
  frame->level = isoslab_narrow_level(job->volume.type, isovalue);
  if (threshold.can_cross || !job->grid.is_capped)
    return threshold.can_cross;
  /* The whole volume is one phase. If that is the capped phase, every sample must count as
   * inside. */
  bool is_all_above = isovalue <= 0;
  if (is_all_above == (bool)job->grid.caps_below)
    return false;
  pass->isovalue = -INFINITY;
  pass->grid.threshold = isoslab_integer_bits(isoslab_range_of(job->volume.type).lowest);
  pass->grid.is_mirrored ^= pass->grid.caps_below;
  pass->grid.caps_below = false;
  return true;
}
