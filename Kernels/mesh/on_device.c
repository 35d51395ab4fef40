/* Memory of a CUDA device that callers see: their samples and buffers, and meshes left there. */
#include "mesh/builder.h"

#include "runtime/system.h"

#include <inttypes.h>

static isoslab_device *holder_of(const void *address) {
  for (int index = 0;; index++) {
    isoslab_fault ignored = {0};
    isoslab_device *device =
        isoslab_find_device((isoslab_device_name){ISOSLAB_DEVICE_CUDA, index}, &ignored);
    if (!device || device->backend->locate(address) == device->ordinal)
      return device;
  }
}

const char *isoslab_device_holding(const void *address) {
  const isoslab_device *device = holder_of(address);
  return device ? device->name : NULL;
}

static isoslab_device *named_device(isoslab_context *context) {
  const isoslab_device_choice *choice = &context->choice;
  if (choice->mode == ISOSLAB_CHOICE_NAMED && choice->count == 1 &&
      choice->names[0].kind == ISOSLAB_DEVICE_CUDA)
    return isoslab_find_device(choice->names[0], &context->fault);
  isoslab_record_fault(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                       "samples or a mesh on a device need the device set to one CUDA GPU, such "
                       "as cuda:0");
  return NULL;
}

isoslab_status isoslab_check_on_device(isoslab_context *context, const void *data, uint64_t size,
                                       const char *name) {
  const isoslab_device *device = named_device(context);
  if (!device || size == 0)
    return context->fault.status;
  if (device->backend->locate(data) != device->ordinal ||
      device->backend->locate((const void *)((uintptr_t)data + size - 1)) != device->ordinal)
    return ISOSLAB_FAIL(&context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the %" PRIu64 " bytes of the %s are not memory of %s", size, name,
                        device->name);
  return ISOSLAB_OK;
}

static isoslab_status take_buffer(isoslab_builder *builder, size_t index, void *data, uint64_t size,
                                  const char *name) {
  isoslab_column *column = &builder->columns[index];
  if (column->element_size == 0)
    return ISOSLAB_OK;
  if ((uintptr_t)data % (column->element_size / 3) != 0)
    return ISOSLAB_FAIL(&builder->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "the %s is not aligned for its type", name);
  column->data = data;
  column->device_size = size;
  return isoslab_check_on_device(builder->context, data, size, name);
}

static isoslab_status take_buffers(isoslab_builder *builder) {
  isoslab_device_buffers own = isoslab_device_buffers_defaults();
  ISOSLAB_TRY(isoslab_adopt_struct(&own, sizeof own, builder->options->device_buffers,
                                   ISOSLAB_SIZE_THROUGH(isoslab_device_buffers, triangles_size),
                                   "struct of device buffers", &builder->context->fault));
  ISOSLAB_TRY(take_buffer(builder, ISOSLAB_COLUMN_POINTS, own.points, own.points_size,
                          "buffer for points"));
  ISOSLAB_TRY(take_buffer(builder, ISOSLAB_COLUMN_NORMALS, own.normals, own.normals_size,
                          "buffer for normals"));
  ISOSLAB_TRY(take_buffer(builder, ISOSLAB_COLUMN_GRADIENTS, own.gradients, own.gradients_size,
                          "buffer for gradients"));
  return take_buffer(builder, ISOSLAB_COLUMN_TRIANGLES, own.triangles, own.triangles_size,
                     "buffer for triangles");
}

isoslab_status isoslab_builder_use_device(isoslab_builder *builder) {
  const isoslab_contour_options *options = builder->options;
  if (options->with_scalars || options->with_offsets || options->by_label || options->write ||
      builder->column_count > ISOSLAB_COLUMN_ARRAYS)
    return ISOSLAB_FAIL(&builder->context->fault, ISOSLAB_ERROR_ARGUMENT,
                        "a mesh on a device has no scalars, offsets, labels, other arrays or write "
                        "function");
  if (!(builder->device = named_device(builder->context)))
    return builder->context->fault.status;
  return options->device_buffers && !options->count_only ? take_buffers(builder) : ISOSLAB_OK;
}

bool isoslab_grow_on_device(isoslab_builder *builder, isoslab_worker *worker,
                            isoslab_column *column, uint64_t size, bool is_final) {
  if (size <= column->device_size) /* ids that have widened may need more alignment */
    return size == 0 || (uintptr_t)column->data % (column->element_size / 3) == 0;
  if (builder->options->device_buffers)
    return false;
  isoslab_device_array *grown =
      is_final ? NULL : isoslab_pooled_device_array(builder->device, size + size / 2);
  if (!grown && !(grown = isoslab_pooled_device_array(builder->device, size)))
    return false;
  if (column->array) {
    isoslab_gpu *gpu = worker->gpu;
    uint64_t used = builder->total.counts[column->kind] * column->element_size;
    gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], grown->handle, 0, column->data, 0,
                       isoslab_min(used, column->device_size));
    isoslab_drain(worker);
    isoslab_release_device_array(column->array);
  }
  column->array = grown;
  column->data = grown->handle;
  column->device_size = grown->size;
  return true;
}
