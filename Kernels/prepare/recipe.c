#include "prepare/recipe.h"

#include "mesh/builder.h"
#include "prepare/boxes.h"
#include "prepare/fit.h"
#include "runtime/system.h"
#include "volume/inputs.h"

/* The prepared samples whose cubes and reach lie within the source's own samples. */
static isoslab_status keep_what_piece_makes(isoslab_recipe *recipe, isoslab_fault *fault) {
  const isoslab_preparation *steps = &recipe->steps;
  int64_t start[3], dims[3], side = steps->downsample;
  for (int axis = 0; axis < 3; axis++) {
    int64_t low = recipe->source.start[axis] - steps->crop_start[axis];
    int64_t high = (low + recipe->source.dims[axis]) / side,
            length = recipe->result.whole_dims[axis];
    int64_t reach = isoslab_source_margin(steps, axis);
    low = low <= 0 ? 0 : (low + side - 1) / side + reach;
    high = high >= length ? length : high - reach;
    if (high <= low)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "the piece is too thin along %c to make a prepared sample", "xyz"[axis]);
    start[axis] = recipe->result.whole_start[axis] + low;
    dims[axis] = high - low;
  }
  return isoslab_set_result(recipe, start, dims, fault);
}

isoslab_status isoslab_make_recipe(isoslab_context *context, const isoslab_volume *volume,
                                   isoslab_recipe *recipe) {
  ISOSLAB_TRY(isoslab_outline_recipe(volume, recipe, &context->fault));
  const isoslab_volume *source = &recipe->source;
  ISOSLAB_TRY(isoslab_check_volume_data(source, &context->fault));
  uint64_t count = (uint64_t)(source->dims[0] * source->dims[1] * source->dims[2]);
  if (source->is_on_device)
    ISOSLAB_TRY(isoslab_check_on_device(context, source->samples,
                                        count * isoslab_type_size(source->type), "samples"));
  ISOSLAB_TRY(isoslab_fit_steps(context, source, &recipe->steps));
  recipe->handle = source->handle && !source->read ? source->handle : isoslab_new_handle();
  return keep_what_piece_makes(recipe, &context->fault);
}

isoslab_status isoslab_narrow_recipe(isoslab_context *context, isoslab_recipe *recipe,
                                     const int64_t start[3], const int64_t dims[3]) {
  return isoslab_set_result(recipe, start, dims, &context->fault);
}

bool isoslab_recipe_needs_float64(const isoslab_recipe *recipe) {
  return recipe->source.type == ISOSLAB_FLOAT64;
}
