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

static void release_buffer(isoslab_gpu *gpu, size_t index) {
  isoslab_buffer *buffer = &gpu->buffers[index];
  if (!buffer->handle)
    return;
  gpu->backend->release_buffer(gpu->link, buffer->handle);
  atomic_fetch_sub(&gpu->link.device->allocated_bytes, buffer->size);
  *buffer = (isoslab_buffer){0};
  if (index < gpu->resident_count)
    isoslab_gpu_forget(gpu);
}

static void release_event(isoslab_gpu *gpu, void *event) {
  if (event)
    gpu->backend->release_event(gpu->link, event);
}

void isoslab_gpu_destroy(isoslab_gpu *gpu) {
  if (gpu && !isoslab_drivers_gone()) {
    for (size_t i = 0; i < ALL_BUFFERS; i++)
      release_buffer(gpu, i);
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
    total += gpu->buffers[i].size;
  return total;
}

void isoslab_gpu_reserve(isoslab_gpu *gpu, const uint64_t sizes[ISOSLAB_MAX_BUFFERS],
                         uint64_t piece_size, uint64_t budget) {
  uint64_t wanted[ALL_BUFFERS], total_if_kept = 0;
  for (size_t i = 0; i < ALL_BUFFERS; i++) {
    wanted[i] = i < ISOSLAB_MAX_BUFFERS ? sizes[i] : piece_size;
    total_if_kept += isoslab_max(wanted[i], gpu->buffers[i].size);
  }
  /* Release first, so that old and new buffers never add up. */
  for (size_t i = 0; i < ALL_BUFFERS; i++) {
    uint64_t largest_kept = total_if_kept > budget ? wanted[i] : 2 * wanted[i] + 16 * ISOSLAB_MIB;
    if (gpu->buffers[i].size < wanted[i] || gpu->buffers[i].size > largest_kept)
      release_buffer(gpu, i);
  }
  for (size_t i = 0; i < ALL_BUFFERS; i++) {
    isoslab_buffer *buffer = &gpu->buffers[i];
    if (buffer->handle || wanted[i] == 0)
      continue;
    buffer->handle = gpu->backend->allocate(gpu->link, wanted[i]);
    buffer->size = buffer->handle ? wanted[i] : 0;
    atomic_fetch_add(&gpu->link.device->allocated_bytes, buffer->size);
  }
}

bool isoslab_gpu_recall(isoslab_gpu *gpu, const void *key, size_t key_size) {
  if (key_size != gpu->resident_key_size || memcmp(key, gpu->resident_key, key_size) != 0)
    isoslab_gpu_forget(gpu);
  return gpu->resident_count > 0;
}

void isoslab_gpu_remember(isoslab_gpu *gpu, const void *key, size_t key_size, size_t buffer_count) {
  if (key_size > sizeof gpu->resident_key)
    return;
  memcpy(gpu->resident_key, key, key_size);
  gpu->resident_key_size = key_size;
  gpu->resident_count = buffer_count;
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
