#include "mesh/device_copy.h"

#include "draw/resident.h"
#include "runtime/spare.h"

#include <stdlib.h>

enum { COPIED_ARRAYS = ISOSLAB_DRAWN_NORMALS + 1 };

static const size_t copied_columns[COPIED_ARRAYS] = {
    [ISOSLAB_DRAWN_POINTS] = ISOSLAB_COLUMN_POINTS,
    [ISOSLAB_DRAWN_TRIANGLES] = ISOSLAB_COLUMN_TRIANGLES,
    [ISOSLAB_DRAWN_NORMALS] = ISOSLAB_COLUMN_NORMALS};

typedef struct isoslab_device_copy {
  isoslab_gpu *gpu; /* NULL unless the copy is being made */
  isoslab_device_array *arrays[COPIED_ARRAYS];
  uint64_t filled_sizes[COPIED_ARRAYS];
} isoslab_device_copy;

isoslab_status isoslab_start_device_copy(isoslab_builder *builder) {
  isoslab_context *context = builder->context;
  if (!builder->options->mesh_handle || context->is_planning)
    return ISOSLAB_OK;
  for (isoslab_worker *worker = context->all_workers;
       worker < context->all_workers + ISOSLAB_MAX_DEVICES; worker++)
    if (worker->gpu)
      isoslab_drop_kept_arrays(worker->gpu->link.device, worker->gpu);
  if (!(builder->device_copy = calloc(1, sizeof *builder->device_copy)))
    return isoslab_out_of_memory(&context->fault, sizeof *builder->device_copy);
  return ISOSLAB_OK;
}

void isoslab_drop_device_copy(const isoslab_builder *builder) {
  isoslab_device_copy *copy = builder->device_copy;
  if (!copy)
    return;
  for (size_t i = 0; i < COPIED_ARRAYS; i++)
    isoslab_release_device_array(copy->arrays[i]);
  *copy = (isoslab_device_copy){0};
}

/* Drawing takes ids of 32 bits. */
static uint64_t copied_size(const isoslab_builder *builder, size_t array,
                            const uint64_t counts[2]) {
  const isoslab_column *column = &builder->columns[copied_columns[array]];
  return column->kind && builder->has_wide_ids ? 0 : counts[column->kind] * column->element_size;
}

static uint64_t held_size(const isoslab_device_copy *copy) {
  uint64_t size = isoslab_gpu_held(copy->gpu);
  for (size_t i = 0; i < COPIED_ARRAYS; i++)
    size += copy->arrays[i] ? copy->arrays[i]->size : 0;
  return size;
}

/* `others` is what the arrays after this one still need. */
static bool grow(isoslab_device_copy *copy, isoslab_worker *worker, size_t array, uint64_t size,
                 uint64_t others) {
  isoslab_device_array *grown = isoslab_spare_array(worker, size, held_size(copy) + others);
  if (!grown)
    return false;
  isoslab_note_spare_arrays(worker, held_size(copy) + grown->size);
  if (copy->arrays[array] && copy->filled_sizes[array] > 0) {
    isoslab_gpu *gpu = copy->gpu;
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], grown->handle, 0,
                       copy->arrays[array]->handle, 0, copy->filled_sizes[array]);
    isoslab_drain(worker);
  }
  isoslab_release_device_array(copy->arrays[array]);
  copy->arrays[array] = grown;
  return true;
}

void isoslab_grow_device_copy(const isoslab_builder *builder, isoslab_worker *worker,
                              const uint64_t counts[2], double share_done) {
  isoslab_device_copy *copy = builder->device_copy;
  if (copy && builder->total.counts[0] == 0 && builder->total.counts[1] == 0 &&
      builder->context->worker_count == 1 && !builder->device && !builder->interleaves)
    copy->gpu = worker->gpu;
  if (!copy || !copy->gpu)
    return;
  /* Room for a little more than the rest of the job is likely to make saves most moves. */
  const double factor = share_done < 1 ? 1.25 / (share_done > 0.125 ? share_done : 0.125) : 1;
  uint64_t sizes[COPIED_ARRAYS], others = 0;
  for (size_t i = 0; i < COPIED_ARRAYS; i++) {
    uint64_t size = copied_size(builder, i, counts);
    bool fits = size <= (copy->arrays[i] ? copy->arrays[i]->size : 0);
    others += sizes[i] = fits ? 0 : isoslab_max(size, (uint64_t)(factor * (double)size));
  }
  for (size_t i = 0; i < COPIED_ARRAYS; i++)
    if (sizes[i] > 0 && !grow(copy, worker, i, sizes[i], others -= sizes[i])) {
      isoslab_drain(worker);
      isoslab_drop_device_copy(builder);
      return;
    }
}

void isoslab_add_to_device_copy(const isoslab_builder *builder, size_t column, uint64_t at,
                                uint64_t count, void *buffer, uint64_t offset) {
  isoslab_device_copy *copy = builder->device_copy;
  for (size_t i = 0; i < COPIED_ARRAYS && copy && copy->gpu; i++) {
    const uint64_t size = copied_size(builder, i, (uint64_t[]){1, 1});
    if (copied_columns[i] != column || count * size == 0 || copy->filled_sizes[i] != at * size)
      continue;
    isoslab_gpu *gpu = copy->gpu;
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], copy->arrays[i]->handle, at * size,
                       buffer, offset, count * size);
    copy->filled_sizes[i] += count * size;
  }
}

void isoslab_keep_device_copy(const isoslab_builder *builder) {
  isoslab_device_copy *copy = builder->device_copy;
  if (!copy || !copy->gpu)
    return;
  const isoslab_handle handle = builder->options->mesh_handle;
  const isoslab_drawn_mesh mesh = {.point_count = builder->total.counts[0],
                                   .triangle_count = builder->total.counts[1],
                                   .point_type = builder->point_type,
                                   .normals = (void *)builder->columns[ISOSLAB_COLUMN_NORMALS].data,
                                   .points_handle = handle,
                                   .triangles_handle = handle,
                                   .normals_handle = handle};
  for (size_t i = 0; i < COPIED_ARRAYS; i++)
    if (copy->filled_sizes[i] > 0 &&
        copy->filled_sizes[i] == copied_size(builder, i, builder->total.counts)) {
      isoslab_keep_device_array(copy->arrays[i], isoslab_drawn_key(&mesh, i), copy->gpu);
      copy->arrays[i] = NULL;
    }
  isoslab_drop_device_copy(builder);
}
