/* The public calls of isoslab/prepare.h. */
#include "prepare/boxes.h"
#include "prepare/steps.h"
#include "prepare/walk.h"

/* Copies as much of one of our structs as the caller's has room for. */
static isoslab_status hand_over(void *given, const void *own, size_t own_size, size_t first_size,
                                const char *name, isoslab_fault *fault) {
  union {
    isoslab_volume volume;
    isoslab_preparation preparation;
  } unused;
  ISOSLAB_TRY(isoslab_adopt_struct(&unused, own_size, given, first_size, name, fault));
  size_t size = *(size_t *)given;
  memcpy(given, own, size);
  *(size_t *)given = size;
  return ISOSLAB_OK;
}

static isoslab_status fit(isoslab_context *context, const isoslab_volume *volume,
                          isoslab_preparation *fitted) {
  isoslab_recipe recipe;
  ISOSLAB_TRY(isoslab_make_recipe(context, volume, &recipe));
  return hand_over(fitted, &recipe.steps, sizeof recipe.steps,
                   ISOSLAB_SIZE_THROUGH(isoslab_preparation, smooth_sigma), "fitted preparation",
                   &context->fault);
}

isoslab_status isoslab_fit_preparation(isoslab_context *context, const isoslab_volume *volume,
                                       isoslab_preparation *fitted) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  fit(context, volume, fitted);
  return isoslab_end_call(context);
}

isoslab_status isoslab_describe_prepared(isoslab_context *context, const isoslab_volume *volume,
                                         isoslab_volume *prepared) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_recipe recipe;
  if (isoslab_outline_recipe(volume, &recipe, &context->fault) == ISOSLAB_OK)
    hand_over(prepared, &recipe.result, sizeof recipe.result,
              ISOSLAB_SIZE_THROUGH(isoslab_volume, is_on_device), "prepared volume",
              &context->fault);
  return isoslab_end_call(context);
}

isoslab_status isoslab_prepared_source(isoslab_context *context, const isoslab_volume *volume,
                                       const int64_t start[3], const int64_t dims[3],
                                       int64_t source_start[3], int64_t source_dims[3]) {
  if (!source_start || !source_dims)
    return isoslab_refuse_call(context, "the place for the source's box is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_recipe recipe;
  if (isoslab_outline_recipe(volume, &recipe, &context->fault) == ISOSLAB_OK &&
      isoslab_set_result(&recipe, start, dims, &context->fault) == ISOSLAB_OK) {
    isoslab_box box = isoslab_source_box(&recipe);
    for (int axis = 0; axis < 3; axis++) {
      source_start[axis] = isoslab_source_index(&recipe, axis, box.start[axis]);
      source_dims[axis] = box.dims[axis] * recipe.steps.downsample;
    }
  }
  return isoslab_end_call(context);
}

typedef struct destination {
  isoslab_recipe recipe;
  char *samples;
  uint8_t *point_flags;
} destination;

static void flag_rows(void *user, uint64_t begin, uint64_t end) {
  const destination *to = user;
  uint32_t nx = (uint32_t)to->recipe.result.dims[0], ny = (uint32_t)to->recipe.result.dims[1];
  for (uint64_t row = begin; row < end; row++) {
    isoslab_chord chord = isoslab_chord_of(to->recipe.footprint, nx, row % ny);
    memset(to->point_flags + row * nx, ISOSLAB_POINT_HIDDEN, nx);
    memset(to->point_flags + row * nx + chord.begin, 0, chord.end - chord.begin);
  }
}

static isoslab_status store_slab(void *user, const isoslab_slab_visit *visited) {
  const destination *to = user;
  const isoslab_volume *result = &to->recipe.result;
  isoslab_worker *worker = visited->worker;
  size_t slice_size = (size_t)(result->dims[0] * result->dims[1]) * isoslab_type_size(result->type);
  char *samples = to->samples + (size_t)visited->begin * slice_size;
  size_t size = (size_t)(visited->end - visited->begin) * slice_size;
  if (worker->gpu) {
    isoslab_gpu_order(worker->gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(worker->gpu, samples, (void *)visited->slices, 0, size);
  } else {
    isoslab_parallel_gather(worker->team, samples, visited->slices, size, 1, 1);
  }
  if (to->point_flags && visited->is_first)
    isoslab_parallel_for(worker->team, (uint64_t)(result->dims[1] * result->dims[2]), 256,
                         flag_rows, user);
  isoslab_end_stage(worker, ISOSLAB_STAGE_DOWNLOAD);
  return ISOSLAB_OK;
}

isoslab_status isoslab_prepare(isoslab_context *context, const isoslab_volume *volume,
                               const int64_t start[3], const int64_t dims[3], void *samples,
                               uint8_t *point_flags) {
  if (!samples)
    return isoslab_refuse_call(context, "the place for the prepared samples is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  destination to = {.samples = samples, .point_flags = point_flags};
  isoslab_walk walk = {
      .program = &isoslab_prepare_program, .progress_to = 1, .visit = store_slab, .user = &to};
  if (isoslab_make_recipe(context, volume, &to.recipe) == ISOSLAB_OK &&
      isoslab_narrow_recipe(context, &to.recipe, start, dims) == ISOSLAB_OK)
    isoslab_walk_slices(context, &to.recipe, &walk);
  return isoslab_end_call(context);
}
