#include "prepare/boxes.h"

#include "mesh/inputs.h"
#include "prepare/checks.h"
#include "runtime/system.h"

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

int64_t isoslab_source_index(const isoslab_recipe *recipe, int axis, int64_t prepared) {
  return recipe->steps.crop_start[axis] + prepared * recipe->steps.downsample;
}

/* A position in source samples, as one in cubes of this side from the crop's corner. */
static double in_cubes(const isoslab_preparation *steps, int axis, double position, int side) {
  return (position - (double)steps->crop_start[axis] - (side - 1) / 2.0) / side;
}

static isoslab_footprint footprint_in_cubes(const isoslab_preparation *steps, int side) {
  if (steps->cylinder != ISOSLAB_CYLINDER_GIVEN)
    return (isoslab_footprint){.unit = 1};
  double x = in_cubes(steps, 0, steps->cylinder_centre[0], side);
  double y = in_cubes(steps, 1, steps->cylinder_centre[1], side);
  double radius = steps->cylinder_radius / side;
  double span = fmax(fabs(x), fabs(y)) + radius +
                (double)isoslab_max(steps->crop_dims[0], steps->crop_dims[1]);
  /* As fine as squares allow. */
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

/* Extends the box to the samples within `margin` of `index`, as far as the image has them. */
static void include(const isoslab_recipe *recipe, isoslab_box *box, int axis, int64_t index,
                    int64_t margin) {
  uint64_t end = isoslab_max(box->start[axis] + box->dims[axis],
                             isoslab_min(index + margin + 1, recipe->result.whole_dims[axis]));
  box->start[axis] = (int64_t)isoslab_min(box->start[axis], index > margin ? index - margin : 0);
  box->dims[axis] = (int64_t)end - box->start[axis];
}

isoslab_box isoslab_working_box(const isoslab_recipe *recipe) {
  isoslab_box result = isoslab_result_box(recipe), box = result;
  int64_t reach = isoslab_reach(&recipe->steps);
  for (int axis = 0; axis < 3; axis++) {
    include(recipe, &box, axis, result.start[axis], reach);
    include(recipe, &box, axis, result.start[axis] + result.dims[axis] - 1, reach);
  }
  return box;
}

isoslab_box isoslab_source_box(const isoslab_recipe *recipe) {
  isoslab_box work = isoslab_working_box(recipe), box = work;
  if (recipe->steps.cylinder == ISOSLAB_CYLINDER_NONE || isoslab_reach(&recipe->steps) == 0)
    return box;
  if (recipe->steps.cylinder == ISOSLAB_CYLINDER_AUTO) {
    for (int axis = 0; axis < 2; axis++)
      include(recipe, &box, axis, 0, ISOSLAB_MAX_AXIS_LENGTH);
    return box;
  }
  /* The ray from the axis through any sample leaves the box, so its edges cover all directions. */
  isoslab_conversion how = isoslab_conversion_of(recipe);
  for (int edge = 0; edge < 4; edge++) {
    int along = edge % 2, across = 1 - along;
    uint32_t at[2];
    at[across] = (uint32_t)(work.start[across] + edge / 2 * (work.dims[across] - 1));
    for (int64_t n = 0; n < work.dims[along]; n++) {
      at[along] = (uint32_t)(work.start[along] + n);
      isoslab_spot pulled = isoslab_pull_inside(&how, (isoslab_spot){at[0], at[1]});
      include(recipe, &box, 0, pulled.x, 3); /* for rounding, and directions between samples */
      include(recipe, &box, 1, pulled.y, 3);
    }
  }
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
  bool is_signed = type == ISOSLAB_INT8 || type == ISOSLAB_INT16 || type == ISOSLAB_INT32 ||
                   type == ISOSLAB_INT64;
  double end = ldexp(1, 8 * (int)isoslab_type_size(type) - is_signed);
  how->is_label_possible = label == floor(label) && label < end && label >= (is_signed ? -end : 0);
  if (how->is_label_possible)
    how->label = label < 0 ? (uint64_t)(int64_t)label : (uint64_t)label;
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
                            .pulls = isoslab_reach(steps) > 0};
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
