#include "prepare/layout.h"

#include "prepare/slicer.h"
#include "runtime/system.h"

/* A batch is large enough to repay a launch, and small enough that reading overlaps working. */
#define BATCH_SAMPLES (8 * ISOSLAB_MIB)
#define HOST_SLAB_SAMPLES (32 * ISOSLAB_MIB)

static uint64_t area(const int64_t dims[3]) {
  return (uint64_t)(dims[0] * dims[1]);
}

static bool is_source_itself(const isoslab_recipe *recipe, const isoslab_worker *worker) {
  const isoslab_volume *source = &recipe->source;
  return !worker->gpu && !recipe->last_step.apply && !source->read &&
         source->component_count == 1 && area(source->dims) == area(recipe->result.dims);
}

static bool converts(const isoslab_preparation *steps) {
  return steps->has_label || isoslab_makes_floats(steps);
}

/* The store that the last link writes. */
static int final_store(const isoslab_recipe *recipe) {
  return recipe->last_step.apply ? ISOSLAB_STORE_SPARE : ISOSLAB_STORE_RESULT;
}

static void add_link(isoslab_layout *layout, isoslab_link_kind kind, int64_t reach, int store) {
  if (layout->link_count > 0)
    layout->links[layout->link_count - 1].ring_length =
        (int64_t)isoslab_min(layout->batch_length + 2 * reach, layout->work.dims[2]);
  layout->links[layout->link_count++] = (isoslab_layout_link){kind, reach, store, 0};
}

isoslab_layout isoslab_layout_of(const isoslab_recipe *recipe, const isoslab_worker *worker,
                                 uint64_t slice_count) {
  const isoslab_preparation *steps = &recipe->steps;
  isoslab_layout layout = {.result = isoslab_result_box(recipe),
                           .work = isoslab_working_box(recipe),
                           .source = isoslab_source_box(recipe),
                           .slice_size =
                               area(recipe->result.dims) * isoslab_type_size(recipe->result.type)};
  uint64_t side = (uint64_t)steps->downsample;
  uint64_t taken = side * (recipe->source.read ? area(recipe->source.dims)
                                               : area(layout.source.dims) * side * side);
  layout.batch_length = (int64_t)isoslab_min(isoslab_divide_up(BATCH_SAMPLES, taken), slice_count);

  if (converts(steps))
    add_link(&layout, ISOSLAB_LINK_CONVERT, 0, ISOSLAB_STORE_CONVERTED);
  else if (!is_source_itself(recipe, worker))
    add_link(&layout, ISOSLAB_LINK_COPY, 0, ISOSLAB_STORE_RESULT);
  if (steps->median)
    add_link(&layout, ISOSLAB_LINK_MEDIAN, 1, ISOSLAB_STORE_MEDIANS);
  if (isoslab_blur_radius(steps) > 0)
    add_link(&layout, ISOSLAB_LINK_BLUR, isoslab_blur_radius(steps), ISOSLAB_STORE_RESULT);
  if (layout.link_count > 0)
    layout.links[layout.link_count - 1].store = final_store(recipe);
  layout.scratch_store = recipe->last_step.apply ? ISOSLAB_STORE_RESULT : ISOSLAB_STORE_SPARE;
  return layout;
}

void isoslab_state_slicer_needs(const isoslab_recipe *recipe, const isoslab_worker *worker,
                                uint64_t slice_count, isoslab_needs *needs) {
  if (!worker)
    return;
  slice_count = isoslab_min(slice_count, recipe->result.dims[2]);
  isoslab_layout layout = isoslab_layout_of(recipe, worker, slice_count);
  if (layout.link_count == 0)
    return;
  uint64_t *sizes = worker->gpu ? needs->buffers : needs->blocks;
  uint64_t work_size = area(layout.work.dims) * sizeof(float);
  const isoslab_layout_link *last = &layout.links[layout.link_count - 1];
  for (const isoslab_layout_link *link = layout.links; link < last; link++)
    sizes[link->store] = (uint64_t)link->ring_length * work_size;
  sizes[ISOSLAB_STORE_RESULT] = sizes[last->store] =
      isoslab_padded_samples_size(slice_count * layout.slice_size);
  if (last->kind == ISOSLAB_LINK_BLUR)
    sizes[layout.scratch_store] =
        isoslab_max(sizes[layout.scratch_store], (uint64_t)layout.batch_length * work_size);

  uint64_t side = (uint64_t)recipe->steps.downsample;
  uint64_t column_size =
      (uint64_t)layout.batch_length * side * isoslab_type_size(recipe->source.type);
  if (worker->gpu && last->kind != ISOSLAB_LINK_COPY)
    sizes[ISOSLAB_STORE_SOURCE] =
        ISOSLAB_SOURCE_OFFSET +
        (recipe->source.is_on_device ? 0 : column_size * area(layout.source.dims) * side * side);
  for (int i = 0; i < 2 && recipe->source.read; i++)
    needs->blocks[ISOSLAB_STORE_SOURCE + i] = column_size * area(recipe->source.dims);
  if (recipe->last_step.state_needs)
    recipe->last_step.state_needs(recipe->last_step.user, worker, slice_count, needs);
}

uint64_t isoslab_padded_samples_size(uint64_t bytes) {
  return isoslab_round_up(bytes, 256) + 256;
}

/* Covers how the volume's samples are laid out, and which of its components is taken. */
static uint64_t digest_of_source(const isoslab_volume *volume) {
  const int64_t facts[] = {volume->type, volume->component_count, volume->component,
                           volume->dims[0], volume->dims[1]};
  return isoslab_digest(ISOSLAB_DIGEST_START, facts, sizeof facts);
}

isoslab_key isoslab_samples_key(const isoslab_volume *volume, isoslab_handle handle,
                                const int64_t first[3], const int64_t dims[3]) {
  const int64_t facts[] = {
      (intptr_t)volume->samples, first[0], first[1], first[2], dims[0], dims[1], dims[2]};
  return (isoslab_key){handle, isoslab_digest(digest_of_source(volume), facts, sizeof facts)};
}

static isoslab_key result_key(const isoslab_recipe *recipe) {
  const isoslab_preparation *steps = &recipe->steps;
  const isoslab_box boxes[] = {isoslab_source_box(recipe), isoslab_result_box(recipe)};
  int64_t first[3];
  for (int axis = 0; axis < 3; axis++)
    first[axis] = isoslab_held_index(recipe, axis, boxes[0].start[axis]);
  if (!converts(steps))
    return isoslab_samples_key(&recipe->source, recipe->handle, first, boxes[0].dims);
  const double facts[] = {steps->median, steps->smooth_sigma, (double)recipe->result.whole_dims[2],
                          recipe->result.type};
  isoslab_conversion conversion = isoslab_conversion_of(recipe);
  uint64_t digest = isoslab_digest(digest_of_source(&recipe->source), first, sizeof first);
  digest = isoslab_digest(digest, boxes, sizeof boxes);
  digest = isoslab_digest(digest, facts, sizeof facts);
  return (isoslab_key){recipe->handle, isoslab_digest(digest, &conversion, sizeof conversion)};
}

void isoslab_name_slicer_result(const isoslab_recipe *recipe, isoslab_needs *needs) {
  needs->keys[final_store(recipe)] = result_key(recipe);
}

uint64_t isoslab_slicer_limit(const isoslab_recipe *recipe, const isoslab_worker *worker) {
  /* A GPU keeps a result that is made in one go. On the host, fresh pages cost more than slabs. */
  return worker->gpu ? UINT64_MAX : isoslab_max(HOST_SLAB_SAMPLES / area(recipe->result.dims), 16);
}
