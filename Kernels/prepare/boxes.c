#include "prepare/boxes.h"

#include "prepare/checks.h"
#include "runtime/system.h"
#include "volume/inputs.h"
#include "volume/threshold.h"

#include <inttypes.h>
#include <math.h>

bool isoslab_makes_floats(const isoslab_preparation *steps) {
  return steps->downsample > 1 || steps->beam_hardening || steps->median || steps->smooth_sigma > 0;
}

int64_t isoslab_blur_radius(const isoslab_preparation *steps) {
  return (int64_t)(4 * steps->smooth_sigma + 0.5);
}

int64_t isoslab_reach(const isoslab_preparation *steps) {
  return isoslab_blur_radius(steps) + (steps->median != 0);
}

/* The filters reach furthest along a diagonal, and gradients need one sample more. */
static int64_t rim_width(const isoslab_preparation *steps) {
  int64_t reach = isoslab_reach(steps);
  return steps->cylinder != ISOSLAB_CYLINDER_NONE && reach > 0 ? (reach + 2) * 3 / 2 : 0;
}

int64_t isoslab_source_margin(const isoslab_preparation *steps, int axis) {
  return isoslab_reach(steps) + (axis < 2 && rim_width(steps) > 0 ? rim_width(steps) + 2 : 0);
}

int64_t isoslab_source_index(const isoslab_recipe *recipe, int axis, int64_t prepared) {
  return recipe->steps.crop_start[axis] + prepared * recipe->steps.downsample;
}

/* Converts a position in source samples to one in cubes of this side, counted from the crop's
 * corner. */
static double in_cubes(const isoslab_preparation *steps, int axis, double position, int side) {
  return (position - (double)steps->crop_start[axis] - (side - 1) / 2.0) / side;
}

static isoslab_footprint footprint_in_cubes(const isoslab_preparation *steps, int side) {
  if (steps->cylinder != ISOSLAB_CYLINDER_GIVEN)
    return (isoslab_footprint){.unit = 1};
  double x = in_cubes(steps, 0, steps->cylinder_centre[0], side);
  double y = in_cubes(steps, 1, steps->cylinder_centre[1], side);
  double radius = steps->cylinder_radius / side;
  double span = fmax(fabs(x), fabs(y)) + radius + (double)rim_width(steps) +
                (double)isoslab_max(steps->crop_dims[0], steps->crop_dims[1]);
  /* The steps are as fine as they can be without overflowing a squared distance. */
  int64_t unit = INT64_C(1) << 30;
  while (span * (double)unit > 0x1p30)
    unit /= 2;
  return (isoslab_footprint){llround(x * (double)unit), llround(y * (double)unit),
                             llround(radius * (double)unit), unit};
}

static isoslab_status check_footprint(const isoslab_recipe *recipe, isoslab_fault *fault) {
  const isoslab_preparation *steps = &recipe->steps;
  if (steps->cylinder != ISOSLAB_CYLINDER_GIVEN)
    return ISOSLAB_OK;
  double nearest[2], gap = 0;
  for (int axis = 0; axis < 2; axis++) {
    double centre = in_cubes(steps, axis, steps->cylinder_centre[axis], steps->downsample);
    nearest[axis] = fmin(fmax(round(centre), 0), (double)recipe->result.whole_dims[axis] - 1);
    gap = fmax(gap, fabs(centre - nearest[axis]));
  }
  if (gap <= steps->cylinder_radius / steps->downsample + 1 &&
      isoslab_is_within(footprint_in_cubes(steps, steps->downsample), (int64_t)nearest[0],
                        (int64_t)nearest[1]))
    return ISOSLAB_OK;
  return ISOSLAB_FAIL(
      fault, ISOSLAB_ERROR_ARGUMENT,
      "the cylinder of radius %g about (%g, %g) lies outside the image, which has x "
      "from %" PRId64 " to %" PRId64 " and y from %" PRId64 " to %" PRId64,
      steps->cylinder_radius, steps->cylinder_centre[0], steps->cylinder_centre[1],
      steps->crop_start[0], steps->crop_start[0] + steps->crop_dims[0] - 1, steps->crop_start[1],
      steps->crop_start[1] + steps->crop_dims[1] - 1);
}

static isoslab_volume whole_result(const isoslab_volume *source, const isoslab_preparation *steps) {
  isoslab_volume result = isoslab_volume_defaults();
  int side = steps->downsample;
  result.type = isoslab_makes_floats(steps) ? ISOSLAB_FLOAT32
                : steps->has_label          ? ISOSLAB_UINT8
                                            : source->type;
  memcpy(result.origin, source->origin, sizeof result.origin);
  memcpy(result.direction, source->direction, sizeof result.direction);
  for (int axis = 0; axis < 3; axis++) {
    result.whole_start[axis] = side == 1 ? steps->crop_start[axis] : 0;
    result.whole_dims[axis] = steps->crop_dims[axis] / side;
    result.spacing[axis] = source->spacing[axis] * side;
    double shift = source->spacing[axis] * ((double)steps->crop_start[axis] + (side - 1) / 2.0);
    for (int row = 0; row < 3 && side > 1; row++)
      result.origin[row] += source->direction[3 * row + axis] * shift;
  }
  return result;
}

isoslab_status isoslab_outline_recipe(const isoslab_volume *volume, isoslab_recipe *recipe,
                                      isoslab_fault *fault) {
  *recipe = (isoslab_recipe){0};
  isoslab_volume *source = &recipe->source;
  ISOSLAB_TRY(isoslab_adopt_extent(source, volume, fault));
  ISOSLAB_TRY(
      isoslab_check_tuples(NULL, source->type, source->component_count, "the samples", fault));
  if (source->positions || source->coordinates[0] || source->coordinates[1] ||
      source->coordinates[2])
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "this needs an image, not a rectilinear or curvilinear grid");
  ISOSLAB_TRY(isoslab_adopt_preparation(&recipe->steps, source, fault));
  source->preparation = NULL;
  recipe->result = whole_result(source, &recipe->steps);
  return isoslab_set_result(recipe, recipe->result.whole_start, recipe->result.whole_dims, fault);
}

isoslab_status isoslab_set_result(isoslab_recipe *recipe, const int64_t start[3],
                                  const int64_t dims[3], isoslab_fault *fault) {
  isoslab_volume *result = &recipe->result;
  if (!start || !dims)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the box is NULL");
  ISOSLAB_TRY(check_footprint(recipe, fault));
  for (int axis = 0; axis < 3; axis++) {
    int64_t begin = result->whole_start[axis], end = begin + result->whole_dims[axis];
    if (dims[axis] < 1 || start[axis] < begin || dims[axis] > end - start[axis])
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "%" PRId64 " samples from %c = %" PRId64
                          " are not a part of the prepared image, which has %" PRId64
                          " to %" PRId64,
                          dims[axis], "xyz"[axis], start[axis], begin, end - 1);
    result->start[axis] = start[axis];
    result->dims[axis] = dims[axis];
  }
  isoslab_footprint *footprint = &recipe->footprint;
  *footprint = footprint_in_cubes(&recipe->steps, recipe->steps.downsample);
  footprint->centre_x -= (result->start[0] - result->whole_start[0]) * footprint->unit;
  footprint->centre_y -= (result->start[1] - result->whole_start[1]) * footprint->unit;
  return ISOSLAB_OK;
}

isoslab_box isoslab_result_box(const isoslab_recipe *recipe) {
  isoslab_box box;
  for (int axis = 0; axis < 3; axis++) {
    box.start[axis] = recipe->result.start[axis] - recipe->result.whole_start[axis];
    box.dims[axis] = recipe->result.dims[axis];
  }
  return box;
}

static void widen(const isoslab_recipe *recipe, isoslab_box *box, int axis, int64_t margin) {
  uint64_t end =
      isoslab_min(box->start[axis] + box->dims[axis] + margin, recipe->result.whole_dims[axis]);
  box->start[axis] -= (int64_t)isoslab_min(box->start[axis], margin);
  box->dims[axis] = (int64_t)end - box->start[axis];
}

isoslab_box isoslab_working_box(const isoslab_recipe *recipe) {
  isoslab_box box = isoslab_result_box(recipe);
  for (int axis = 0; axis < 3; axis++)
    widen(recipe, &box, axis, isoslab_reach(&recipe->steps));
  return box;
}

isoslab_box isoslab_source_box(const isoslab_recipe *recipe) {
  isoslab_box box = isoslab_result_box(recipe);
  for (int axis = 0; axis < 3; axis++)
    widen(recipe, &box, axis, isoslab_source_margin(&recipe->steps, axis));
  return box;
}

static void set_label(isoslab_conversion *how, isoslab_type type, double label) {
  how->has_label = 1;
  if (type == ISOSLAB_FLOAT32 || type == ISOSLAB_FLOAT64) {
    how->label = type == ISOSLAB_FLOAT32 ? isoslab_bits_of_float((float)label)
                                         : isoslab_bits_of_double(label);
    how->is_label_possible = 1;
    return;
  }
  isoslab_integer_range range = isoslab_range_of(type);
  how->is_label_possible = label == floor(label) && label >= range.lowest && label < range.end;
  if (how->is_label_possible)
    how->label = isoslab_integer_bits(label);
}

isoslab_conversion isoslab_conversion_of(const isoslab_recipe *recipe) {
  const isoslab_preparation *steps = &recipe->steps;
  isoslab_box work = isoslab_working_box(recipe);
  isoslab_conversion how = {.footprint = footprint_in_cubes(steps, steps->downsample),
                            .source_footprint = footprint_in_cubes(steps, 1),
                            .type = recipe->source.type,
                            .factor = (uint32_t)steps->downsample,
                            .storage = steps->median                 ? ISOSLAB_AS_KEYS
                                       : isoslab_makes_floats(steps) ? ISOSLAB_AS_FLOATS
                                                                     : ISOSLAB_AS_BYTES,
                            .whole_nx = (uint32_t)recipe->result.whole_dims[0],
                            .whole_ny = (uint32_t)recipe->result.whole_dims[1],
                            .work_x = (uint32_t)work.start[0],
                            .work_y = (uint32_t)work.start[1],
                            .rim_width = (uint32_t)rim_width(steps)};
  if (steps->has_label)
    set_label(&how, recipe->source.type, steps->label);
  if (steps->beam_hardening && steps->cupping.radius > 0) {
    const isoslab_cupping *cupping = &steps->cupping;
    double radius = cupping->radius / steps->downsample;
    how.flattens = 1;
    how.axis_x = (float)in_cubes(steps, 0, cupping->axis[0], steps->downsample);
    how.axis_y = (float)in_cubes(steps, 1, cupping->axis[1], steps->downsample);
    how.inverse_square = (float)(1 / (radius * radius));
    how.a = (float)cupping->a;
    how.b = (float)cupping->b;
    how.floor = (float)cupping->floor;
  }
  return how;
}
