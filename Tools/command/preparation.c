#include "preparation.h"

#include "platform/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { BOX_NUMBERS = 6 };

static const char *take_crop(void *settings, const char *value) {
  static const char expected[] =
      "a border as N or X,Y,Z, or a box as X0,X1,Y0,Y1,Z0,Z1, in whole samples from 0";
  isoslab_preparation *preparation = settings;
  double numbers[BOX_NUMBERS];
  const size_t count = parse_numbers(value, numbers, BOX_NUMBERS);
  if (count != 1 && count != 3 && count != BOX_NUMBERS)
    return expected;
  for (size_t i = 0; i < count; ++i)
    if (numbers[i] < 0 || numbers[i] > ISOSLAB_MAX_AXIS_LENGTH || numbers[i] != floor(numbers[i]))
      return expected;
  preparation->has_crop |= count == BOX_NUMBERS;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (count < BOX_NUMBERS) {
      preparation->border[axis] = (int64_t)numbers[axis % count];
      continue;
    }
    if (numbers[2 * axis] > numbers[2 * axis + 1])
      return "a box that is not empty, with each axis's first sample before its last";
    preparation->crop_start[axis] = (int64_t)numbers[2 * axis];
    preparation->crop_dims[axis] = (int64_t)(numbers[2 * axis + 1] - numbers[2 * axis]) + 1;
  }
  return NULL;
}

static const char *take_cylinder(void *settings, const char *value) {
  isoslab_preparation *preparation = settings;
  double circle[3] = {0, 0, 0};
  const int is_automatic = strcasecmp(value, "auto") == 0;
  if (!is_automatic && (parse_numbers(value, circle, 3) != 3 || circle[2] <= 0))
    return "auto, or a centre and a radius above 0 in samples, as in 250,250,240";
  preparation->cylinder = is_automatic ? ISOSLAB_CYLINDER_AUTO : ISOSLAB_CYLINDER_GIVEN;
  preparation->cylinder_centre[0] = circle[0];
  preparation->cylinder_centre[1] = circle[1];
  preparation->cylinder_radius = circle[2];
  return NULL;
}

static const flag crop_flags[] = {CROP_FLAGS(isoslab_preparation, ), {0}};
static const flag flags[] = {PREPARATION_FLAGS(isoslab_preparation, ), {0}};

flag_group crop_flag_group(isoslab_preparation *preparation) {
  *preparation = isoslab_preparation_defaults();
  return (flag_group){"Part", crop_flags, preparation};
}

flag_group preparation_flag_group(isoslab_preparation *preparation) {
  *preparation = isoslab_preparation_defaults();
  return (flag_group){"Preparation, in this order", flags, preparation};
}

int preparation_select_crop(const isoslab_preparation *steps, const isoslab_source *source,
                            isoslab_selection *selection, crop_problem *problem) {
  const int64_t *dims = isoslab_source_describe(source)->dims;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t first = steps->has_crop ? steps->crop_start[axis] : 0;
    const int64_t end = steps->has_crop ? first + steps->crop_dims[axis] : dims[axis];
    selection->first[axis] = first + steps->border[axis];
    selection->last[axis] = (end < dims[axis] ? end : dims[axis]) - 1 - steps->border[axis];
    if (selection->first[axis] > selection->last[axis]) {
      snprintf(problem->text, sizeof problem->text,
               "the crop is empty: --crop leaves none of the samples 0 to %" PRId64 " along %c",
               dims[axis] - 1, 'x' + axis);
      return 0;
    }
  }
  return 1;
}

int preparation_alters_samples(const isoslab_preparation *preparation) {
  return preparation->has_label || preparation->downsample > 1 ||
         preparation->cylinder != ISOSLAB_CYLINDER_NONE || preparation->beam_hardening ||
         preparation->median || preparation->smooth_sigma > 0;
}

/* Stored manifests depend on the bytes of `parts`. Any other flag counts once it leaves its
 * default. */
uint64_t preparation_hash(uint64_t hash, const isoslab_preparation *preparation) {
  const int64_t *border = preparation->border;
  const struct {
    int is_used;
    const void *value;
    size_t size;
  } parts[] = {{preparation->has_crop, preparation->crop_start, sizeof preparation->crop_start},
               {preparation->has_crop, preparation->crop_dims, sizeof preparation->crop_dims},
               {border[0] || border[1] || border[2], border, sizeof preparation->border},
               {preparation->downsample > 1, &preparation->downsample, sizeof(int)},
               {preparation->cylinder == ISOSLAB_CYLINDER_AUTO, NULL, 0},
               {preparation->cylinder == ISOSLAB_CYLINDER_GIVEN, preparation->cylinder_centre,
                sizeof preparation->cylinder_centre},
               {preparation->cylinder == ISOSLAB_CYLINDER_GIVEN, &preparation->cylinder_radius,
                sizeof(double)},
               {preparation->beam_hardening, NULL, 0},
               {preparation->median, NULL, 0},
               {preparation->smooth_sigma > 0, &preparation->smooth_sigma, sizeof(double)}};
  for (size_t i = 0; i < COUNT_OF(parts); ++i) {
    const uint8_t tag = (uint8_t)i;
    if (parts[i].is_used)
      hash = hash_bytes(hash_bytes(hash, &tag, sizeof tag), parts[i].value, parts[i].size);
  }
  isoslab_preparation baseline = isoslab_preparation_defaults();
  baseline.downsample = preparation->downsample;
  baseline.beam_hardening = preparation->beam_hardening;
  baseline.median = preparation->median;
  baseline.smooth_sigma = preparation->smooth_sigma;
  return flags_hash(hash, flags, preparation, &baseline);
}

isoslab_threshold_rule threshold_rule_named(const char *text) {
  return strcasecmp(text, "auto") == 0   ? ISOSLAB_THRESHOLD_AUTO
         : strcasecmp(text, "otsu") == 0 ? ISOSLAB_THRESHOLD_OTSU
                                         : ISOSLAB_THRESHOLD_GIVEN;
}

const char *take_threshold(threshold_choice *threshold, const char *value) {
  threshold->rule = threshold_rule_named(value);
  threshold->is_given =
      threshold->rule != ISOSLAB_THRESHOLD_GIVEN || parse_numbers(value, &threshold->value, 1);
  return threshold->is_given ? NULL : "a finite number, auto or otsu";
}
