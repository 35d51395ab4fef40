#include "prepare/checks.h"

#include "volume/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#define REFUSE(...) return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, __VA_ARGS__)
#define LONGEST_RADIUS ((double)ISOSLAB_MAX_AXIS_LENGTH)

static bool is_index(int64_t value) {
  return value >= -ISOSLAB_INDEX_LIMIT && value <= ISOSLAB_INDEX_LIMIT;
}

static isoslab_status settle_axis(isoslab_preparation *steps, const isoslab_volume *volume,
                                  int axis, isoslab_fault *fault) {
  char name = "xyz"[axis];
  int64_t begin = volume->whole_start[axis], end = begin + volume->whole_dims[axis];
  if (end <= begin)
    REFUSE("the volume has no samples");
  if (steps->has_crop) {
    int64_t start = steps->crop_start[axis], length = steps->crop_dims[axis];
    if (!is_index(start))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_LIMIT, "the crop's %c starts beyond 2^52", name);
    if (length <= 0 || start >= end || length <= begin - start)
      REFUSE("the crop is empty: it takes %" PRId64 " samples from %c = %" PRId64
             ", and the volume has %" PRId64 " to %" PRId64,
             length, name, start, begin, end - 1);
    end = length < end - start ? start + length : end;
    begin = start > begin ? start : begin;
  }
  int64_t border = steps->border[axis];
  if (border < 0)
    REFUSE("the crop's border is %" PRId64 "; it cannot be negative", border);
  if (border > (end - begin - 1) / 2)
    REFUSE("the crop is empty: a border of %" PRId64 " leaves nothing of %" PRId64
           " samples along %c",
           border, end - begin, name);
  steps->crop_start[axis] = begin + border;
  steps->crop_dims[axis] = end - begin - 2 * border;
  steps->border[axis] = 0;
  if (steps->crop_dims[axis] < steps->downsample)
    REFUSE("downsampling by %d leaves nothing of %" PRId64 " samples along %c", steps->downsample,
           steps->crop_dims[axis], name);
  return ISOSLAB_OK;
}

static isoslab_status check_cylinder(const isoslab_preparation *steps, isoslab_fault *fault) {
  if ((unsigned)steps->cylinder > ISOSLAB_CYLINDER_AUTO)
    REFUSE("%d is no kind of cylinder", (int)steps->cylinder);
  if (steps->cylinder != ISOSLAB_CYLINDER_GIVEN)
    return ISOSLAB_OK;
  const double *centre = steps->cylinder_centre;
  double radius = steps->cylinder_radius;
  if (!(radius >= steps->downsample && radius <= LONGEST_RADIUS))
    REFUSE("the cylinder's radius is %g; it must be from %d to %.0f samples", radius,
           steps->downsample, LONGEST_RADIUS);
  if (!isfinite(centre[0]) || !isfinite(centre[1]))
    REFUSE("the cylinder's centre (%g, %g) is not finite", centre[0], centre[1]);
  return ISOSLAB_OK;
}

int isoslab_gain_is_within(const isoslab_cupping *cupping, double lowest, double highest) {
  double turn = cupping->b != 0 ? -cupping->a / (2 * cupping->b) : 1;
  double extremes[2] = {1, turn > 0 && turn < 1 ? turn : 1};
  for (int i = 0; i < 2; i++) {
    double gain = 1 + (cupping->a + cupping->b * extremes[i]) * extremes[i];
    if (!(gain >= lowest && gain <= highest))
      return 0;
  }
  return 1;
}

static isoslab_status check_cupping(const isoslab_preparation *steps, isoslab_fault *fault) {
  const isoslab_cupping *cupping = &steps->cupping;
  if (!steps->beam_hardening)
    return ISOSLAB_OK;
  if (steps->has_label)
    REFUSE("labels have no beam hardening to correct");
  if (cupping->radius == 0)
    return ISOSLAB_OK;
  if (!(cupping->radius >= 1) ||
      !isfinite(cupping->radius + cupping->axis[0] + cupping->axis[1] + cupping->floor))
    REFUSE("the cupping needs a finite axis and floor, and a radius of 1 or more");
  if (!isoslab_gain_is_within(cupping, 0.01, 100))
    REFUSE("the cupping's a = %g and b = %g give gains beyond 0.01 to 100", cupping->a, cupping->b);
  return ISOSLAB_OK;
}

isoslab_status isoslab_adopt_preparation(isoslab_preparation *steps, const isoslab_volume *volume,
                                         isoslab_fault *fault) {
  *steps = isoslab_preparation_defaults();
  if (volume->preparation)
    ISOSLAB_TRY(isoslab_adopt_struct(steps, sizeof *steps, volume->preparation,
                                     ISOSLAB_SIZE_THROUGH(isoslab_preparation, smooth_sigma),
                                     "preparation", fault));
  if (steps->downsample < 1 || steps->downsample > ISOSLAB_MAX_DOWNSAMPLE)
    REFUSE("the downsampling factor is %d; it must be from 1 to %d", steps->downsample,
           ISOSLAB_MAX_DOWNSAMPLE);
  if (!(steps->smooth_sigma >= 0 && steps->smooth_sigma <= ISOSLAB_MAX_SIGMA))
    REFUSE("the smoothing's sigma is %g; it must be from 0 to %g", steps->smooth_sigma,
           ISOSLAB_MAX_SIGMA);
  if (steps->has_label && isnan(steps->label))
    REFUSE("the label is NaN");
  for (int axis = 0; axis < 3; axis++)
    ISOSLAB_TRY(settle_axis(steps, volume, axis, fault));
  steps->has_crop = 1;
  ISOSLAB_TRY(check_cylinder(steps, fault));
  return check_cupping(steps, fault);
}
