#include "labels/image.h"

#include "prepare/boxes.h"

#include <math.h>

/* Reads 64-bit integers as 1 where they equal the label, which a double cannot hold. */
static isoslab_status read_matches(void *user, int64_t first, int64_t count, void *samples) {
  const isoslab_label_image *image = user;
  const isoslab_volume *volume = image->volume;
  const int64_t slice = volume->dims[0] * volume->dims[1], *from = samples;
  int64_t *matches = samples, stride = 1;
  if (volume->read) {
    ISOSLAB_TRY(volume->read(volume->read_user, first, count, samples));
  } else {
    stride = volume->component_count;
    from = (const int64_t *)volume->samples + first * slice * stride + volume->component;
  }
  for (int64_t i = 0; i < count * slice; i++)
    matches[i] = from[i * stride] == image->label;
  return ISOSLAB_OK;
}

static isoslab_status read_runs(void *user, int64_t first, int64_t count, void *samples) {
  const isoslab_label_image *image = user;
  const isoslab_volume *piece = &image->recipe.source;
  const int64_t *dims = piece->dims;
  int64_t corner[3];
  for (int axis = 0; axis < 3; axis++)
    corner[axis] = piece->start[axis] - image->volume->start[axis];
  first += corner[2];
  memset(samples, 0, (size_t)(count * dims[0] * dims[1]));
  for (int64_t z = first; z < first + count; z++)
    for (uint64_t i = isoslab_first_run_from(&image->runs, z, corner[1]);
         i < image->runs.region->run_count; i++) {
      isoslab_label_run run = isoslab_run_of(&image->runs, i);
      int64_t y = run.y - corner[1], begin = run.begin > corner[0] ? run.begin - corner[0] : 0;
      int64_t end = run.end - corner[0] < dims[0] ? run.end - corner[0] : dims[0];
      if (run.z != z || y >= dims[1])
        break;
      if (begin < end)
        memset((char *)samples + ((z - first) * dims[1] + y) * dims[0] + begin, 1, end - begin);
    }
  return ISOSLAB_OK;
}

static void read_through(isoslab_label_image *image, isoslab_read_fn read) {
  isoslab_recipe *recipe = &image->recipe;
  recipe->source.samples = NULL;
  recipe->source.read = read;
  recipe->source.read_user = image;
  recipe->steps.label = 1;
  recipe->handle = isoslab_new_handle();
}

bool isoslab_filters_labels(const isoslab_recipe *whole) {
  return isoslab_makes_floats(&whole->steps);
}

isoslab_status isoslab_single_out(isoslab_context *context, const isoslab_recipe *whole,
                                  const isoslab_region *region, bool has_whole_slices,
                                  isoslab_label_image *image) {
  isoslab_recipe *recipe = &image->recipe;
  isoslab_preparation steps = whole->steps;
  isoslab_volume source = whole->source;
  image->volume = &whole->source;
  image->label = region ? region->label : INT64_MAX;
  bool is_exact = isoslab_value_of_label(source.type, image->label, &steps.label);
  steps.has_label = true;
  source.preparation = &steps;
  ISOSLAB_TRY(isoslab_make_recipe(context, &source, recipe));
  if (!is_exact && (source.type == ISOSLAB_INT64 || source.type == ISOSLAB_UINT64))
    read_through(image, read_matches);
  if (!region)
    return ISOSLAB_OK;
  const isoslab_volume *result = &recipe->result;
  int64_t margin = (int64_t)ceil(4 * steps.smooth_sigma) + (steps.median != 0) + 2;
  int64_t start[3], dims[3];
  for (int axis = 0; axis < 3; axis++) {
    int64_t cropped = isoslab_crop_begin(recipe, axis);
    int64_t begin = (region->begin[axis] - cropped) / steps.downsample - margin;
    int64_t end = (region->end[axis] - 1 - cropped) / steps.downsample + 1 + margin;
    bool must_be_whole = axis < 2 && has_whole_slices;
    begin = begin < 0 || must_be_whole ? 0 : begin;
    end = end > result->dims[axis] || must_be_whole ? result->dims[axis] : end;
    start[axis] = result->start[axis] + begin;
    dims[axis] = end - begin;
  }
  return isoslab_narrow_recipe(context, recipe, start, dims);
}

void isoslab_take_from_store(isoslab_label_image *image, const isoslab_region *region) {
  isoslab_recipe *recipe = &image->recipe;
  const isoslab_box box = isoslab_source_box(recipe);
  for (int axis = 0; axis < 3; axis++) {
    recipe->source.start[axis] = isoslab_source_index(recipe, axis, box.start[axis]);
    recipe->source.dims[axis] = box.dims[axis] * recipe->steps.downsample;
  }
  recipe->source.type = ISOSLAB_UINT8;
  image->runs = isoslab_runs_of(region);
  read_through(image, read_runs);
}
