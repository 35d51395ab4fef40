#include "runtime/gpu.h"

#include "runtime/scan_kernels.h"
#include "runtime/system.h"

#include <stdlib.h>

#define ALL_BUFFERS (ISOSLAB_MAX_BUFFERS + ISOSLAB_RING_LENGTH)

_Static_assert(ISOSLAB_GROUP == ISOSLAB_GROUP_SIZE, "kernels and launches must agree");

isoslab_gpu *isoslab_gpu_create(isoslab_device *device) {
  isoslab_gpu *gpu = calloc(1, sizeof *gpu);
  if (!gpu)
    return NULL;
  gpu->backend = device->backend;
  gpu->link = (isoslab_link){device, &gpu->fault};
  for (int queue = 0; queue < ISOSLAB_QUEUE_COUNT; queue++)
    gpu->queues[queue] = gpu->backend->create_queue(gpu->link);
  return gpu;
}

/* The buffer takes over the caller's hold on the array, which may be NULL. */
static void set_array(isoslab_buffer *buffer, isoslab_device_array *array) {
  isoslab_release_device_array(buffer->array);
  buffer->array = array;
  buffer->handle = array ? array->handle : NULL;
  buffer->is_filled = false;
}

static uint64_t size_of(const isoslab_buffer *buffer) {
  return buffer->array ? buffer->array->size : 0;
}

static void release_event(isoslab_gpu *gpu, void *event) {
  if (event)
    gpu->backend->release_event(gpu->link, event);
}

void isoslab_gpu_destroy(isoslab_gpu *gpu) {
  if (!gpu)
    return;
  for (size_t i = 0; i < ALL_BUFFERS; i++)
    set_array(&gpu->buffers[i], NULL);
  isoslab_drop_kept_arrays(gpu->link.device, gpu);
  isoslab_limit_idle_arrays(gpu->link.device, 0);
  if (!isoslab_drivers_gone()) {
    for (size_t i = 0; i < gpu->kernel_count && gpu->backend->release_kernel; i++)
      gpu->backend->release_kernel(gpu->link, gpu->kernels[i].handle);
    for (size_t i = 0; i < ISOSLAB_RING_LENGTH; i++) {
      release_event(gpu, gpu->piece_sent[i]);
      release_event(gpu, gpu->chunks[i].event);
    }
    for (int queue = 0; queue < ISOSLAB_QUEUE_COUNT; queue++) {
      release_event(gpu, gpu->marks[queue]);
      if (gpu->queues[queue])
        gpu->backend->release_queue(gpu->link, gpu->queues[queue]);
    }
  }
  free(gpu);
}

uint64_t isoslab_gpu_held(const isoslab_gpu *gpu) {
  uint64_t total = 0;
  for (size_t i = 0; i < ALL_BUFFERS; i++)
    total += size_of(&gpu->buffers[i]);
  return total;
}

uint64_t isoslab_gpu_held_alone(const isoslab_gpu *gpu) {
  uint64_t total = 0;
  for (const isoslab_buffer *buffer = gpu->buffers; buffer < gpu->buffers + ALL_BUFFERS; buffer++)
    if (buffer->array && buffer->array->holder_count == 1)
      total += size_of(buffer);
  return total;
}

/* Returns ISOSLAB_MAX_BUFFERS if no buffer has the array. */
static size_t index_of(const isoslab_gpu *gpu, const isoslab_device_array *array) {
  size_t index = 0;
  while (index < ISOSLAB_MAX_BUFFERS && gpu->buffers[index].array != array)
    index++;
  return index;
}

uint64_t isoslab_gpu_held_by_others(const isoslab_gpu *gpu,
                                    const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                                    const isoslab_key keys[ISOSLAB_MAX_BUFFERS]) {
  uint64_t total = 0;
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS; i++) {
    isoslab_device_array *array = isoslab_find_device_array(gpu->link.device, keys[i], sizes[i]);
    if (array && array->holder_count > (index_of(gpu, array) < ISOSLAB_MAX_BUFFERS ? 2U : 1U))
      total += array->size;
    isoslab_release_device_array(array);
  }
  return total;
}

void isoslab_gpu_name_buffers(isoslab_gpu *gpu, const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                              const isoslab_key keys[ISOSLAB_MAX_BUFFERS]) {
  isoslab_buffer *buffers = gpu->buffers;
  isoslab_device_array *found[ISOSLAB_MAX_BUFFERS];
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS; i++) {
    if (!(found[i] = isoslab_find_device_array(gpu->link.device, keys[i], sizes[i])))
      continue;
    /* If the job before had the array in another buffer, the two trade places. */
    size_t former = index_of(gpu, found[i]);
    if (former < ISOSLAB_MAX_BUFFERS) {
      isoslab_buffer displaced = buffers[i];
      buffers[i] = buffers[former];
      buffers[former] = displaced;
    }
    set_array(&buffers[i], found[i]);
  }
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS; i++) {
    if (!found[i] && buffers[i].array && !isoslab_claim_device_array(buffers[i].array))
      set_array(&buffers[i], NULL);
    buffers[i].key = sizes[i] ? keys[i] : (isoslab_key){0};
    buffers[i].is_filled = found[i] != NULL;
  }
}

void isoslab_gpu_reserve(isoslab_gpu *gpu, const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                         uint64_t piece_size, uint64_t budget) {
  isoslab_buffer *buffers = gpu->buffers;
  uint64_t wanted[ALL_BUFFERS], total_if_kept = 0, total = 0;
  for (size_t i = 0; i < ALL_BUFFERS; i++) {
    wanted[i] = i < ISOSLAB_MAX_BUFFERS ? sizes[i] : piece_size;
    total_if_kept += isoslab_max(wanted[i], size_of(&buffers[i]));
  }
  /* Old buffers are released first, so that they never take memory together with the new ones. */
  for (size_t i = 0; i < ALL_BUFFERS; i++) {
    uint64_t largest_kept = total_if_kept > budget ? wanted[i] : 2 * wanted[i] + 16 * ISOSLAB_MIB;
    if (size_of(&buffers[i]) < wanted[i] || size_of(&buffers[i]) > largest_kept)
      set_array(&buffers[i], NULL);
    total += isoslab_max(wanted[i], size_of(&buffers[i]));
  }
  isoslab_limit_idle_arrays(gpu->link.device, budget - isoslab_min(total, budget));
  for (size_t i = 0; i < ALL_BUFFERS; i++)
    if (!buffers[i].array && wanted[i] > 0)
      set_array(&buffers[i], isoslab_new_device_array(gpu->link, wanted[i]));
}

void isoslab_gpu_share_buffers(isoslab_gpu *gpu) {
  for (size_t i = 0; i < ISOSLAB_MAX_BUFFERS && gpu->fault.status == ISOSLAB_OK; i++)
    if (gpu->buffers[i].is_filled)
      isoslab_share_device_array(gpu->buffers[i].array, gpu->buffers[i].key);
}

static void *find_kernel(isoslab_gpu *gpu, const char *name) {
  for (size_t i = 0; i < gpu->kernel_count; i++)
    if (gpu->kernels[i].module == gpu->module && strcmp(gpu->kernels[i].name, name) == 0)
      return gpu->kernels[i].handle;
  if (gpu->kernel_count == sizeof gpu->kernels / sizeof *gpu->kernels)
    isoslab_record_fault(&gpu->fault, ISOSLAB_ERROR_DEVICE, "no room for kernel %s", name);
  void *handle = gpu->backend->create_kernel(gpu->link, gpu->module, name);
  if (handle) {
    gpu->kernels[gpu->kernel_count].module = gpu->module;
    gpu->kernels[gpu->kernel_count].name = name;
    gpu->kernels[gpu->kernel_count++].handle = handle;
  }
  return handle;
}

void isoslab_gpu_launch(isoslab_gpu *gpu, const char *name, uint64_t item_count,
                        const isoslab_argument *arguments, size_t argument_count) {
  if (item_count > 0)
    gpu->backend->launch(gpu->link, gpu->queues[ISOSLAB_KERNELS], find_kernel(gpu, name),
                         isoslab_divide_up(item_count, ISOSLAB_GROUP), arguments, argument_count);
}

void isoslab_gpu_order(isoslab_gpu *gpu, isoslab_queue first, isoslab_queue then) {
  gpu->backend->record(gpu->link, gpu->queues[first], &gpu->marks[first]);
  gpu->backend->queue_wait(gpu->link, gpu->queues[then], gpu->marks[first]);
}

uint64_t isoslab_scan_buffer_size(uint64_t count) {
  uint64_t tile_count = isoslab_divide_up(count, ISOSLAB_SCAN_TILE);
  return count * sizeof(uint64_t) +
         (tile_count > 1 ? isoslab_scan_buffer_size(tile_count) : sizeof(uint64_t));
}

static void scan_range(isoslab_gpu *gpu, void *buffer, uint64_t first, uint64_t count) {
  const isoslab_argument arguments[] = {ISOSLAB_ARGUMENT(buffer), ISOSLAB_ARGUMENT(first),
                                        ISOSLAB_ARGUMENT(count)};
  uint64_t tile_count = isoslab_divide_up(count, ISOSLAB_SCAN_TILE);
  isoslab_gpu_launch(gpu, "scan_tiles", tile_count * ISOSLAB_GROUP, arguments, 3);
  if (tile_count > 1) {
    scan_range(gpu, buffer, first + count, tile_count);
    isoslab_gpu_launch(gpu, "add_tile_offsets", count, arguments, 3);
  }
}

void isoslab_gpu_scan(isoslab_gpu *gpu, void *buffer, uint64_t count) {
  scan_range(gpu, buffer, 0, count);
}

void *isoslab_gpu_next_piece(isoslab_gpu *gpu) {
  gpu->piece_index = (gpu->piece_index + 1) % ISOSLAB_RING_LENGTH;
  if (gpu->piece_sent[gpu->piece_index])
    gpu->backend->queue_wait(gpu->link, gpu->queues[ISOSLAB_KERNELS],
                             gpu->piece_sent[gpu->piece_index]);
  return gpu->buffers[ISOSLAB_MAX_BUFFERS + gpu->piece_index].handle;
}

void isoslab_gpu_piece_sent(isoslab_gpu *gpu) {
  gpu->backend->record(gpu->link, gpu->queues[ISOSLAB_DOWNLOADS],
                       &gpu->piece_sent[gpu->piece_index]);
}
