/* Copies between host and GPU. The bus reaches its speed only from pinned memory, so everything
 * else passes through a ring of pinned chunks, which the team fills or empties while the other
 * chunks are under way. */
#include "runtime/gpu.h"
#include "runtime/system.h"

typedef struct unpack_task {
  isoslab_unpacking unpacking;
  const char *elements;
} unpack_task;

static void unpack_range(void *user, uint64_t begin, uint64_t end) {
  const unpack_task *task = user;
  task->unpacking.unpack(&task->unpacking, task->elements, begin, end);
}

static char *chunk_data(const isoslab_gpu *gpu, size_t index) {
  return gpu->ring->data + index * gpu->chunk_size;
}

/* Moves on to the oldest chunk, waits for its transfer and delivers what it downloaded. */
static char *next_chunk(isoslab_gpu *gpu) {
  size_t index = gpu->chunk_index = (gpu->chunk_index + 1) % ISOSLAB_RING_LENGTH;
  unpack_task task = {gpu->chunks[index].pending, chunk_data(gpu, index)};
  if (gpu->chunks[index].in_flight && gpu->fault.status == ISOSLAB_OK)
    gpu->backend->host_wait(gpu->link, gpu->chunks[index].event);
  if (task.unpacking.unpack && gpu->fault.status == ISOSLAB_OK)
    isoslab_parallel_for(gpu->team, task.unpacking.count,
                         128 * ISOSLAB_KIB / task.unpacking.element_size, unpack_range, &task);
  gpu->chunks[index].in_flight = false;
  gpu->chunks[index].pending.unpack = NULL;
  return chunk_data(gpu, index);
}

static void chunk_queued(isoslab_gpu *gpu, isoslab_queue queue) {
  gpu->backend->record(gpu->link, gpu->queues[queue], &gpu->chunks[gpu->chunk_index].event);
  gpu->chunks[gpu->chunk_index].in_flight = true;
}

void isoslab_gpu_upload(isoslab_gpu *gpu, void *buffer, uint64_t offset, const void *host,
                        uint64_t count, size_t element_size, size_t stride) {
  void *queue = gpu->queues[ISOSLAB_UPLOADS];
  const char *from = host;
  gpu->uploaded_bytes += count * element_size;
  /* The bus idles while the first chunk is filled, so short uploads use short chunks. */
  uint64_t step_size = isoslab_max(count * element_size / 8, 4 * ISOSLAB_MIB);
  uint64_t step_limit = isoslab_min(step_size, gpu->chunk_size) / element_size;
  for (uint64_t step; count > 0 && gpu->fault.status == ISOSLAB_OK; count -= step) {
    step = stride == 1 ? isoslab_pinned_run(from, gpu->link.device) / element_size : 0;
    step = isoslab_min(step, count);
    if (step > 0) {
      gpu->backend->write(gpu->link, queue, buffer, offset, from, step * element_size);
    } else {
      step = isoslab_min(step_limit, count);
      char *chunk = next_chunk(gpu);
      if (gpu->fault.status != ISOSLAB_OK)
        return; /* the chunk may still be in use */
      isoslab_parallel_gather(gpu->team, chunk, from, step, element_size, stride);
      gpu->backend->write(gpu->link, queue, buffer, offset, chunk, step * element_size);
      chunk_queued(gpu, ISOSLAB_UPLOADS);
    }
    from += step * element_size * stride;
    offset += step * element_size;
  }
}

void isoslab_gpu_send_table(isoslab_gpu *gpu, void *buffer, const void *host, uint64_t size) {
  isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
  isoslab_gpu_upload(gpu, buffer, 0, host, size, 1, 1);
  gpu->uploaded_bytes -= size;
  isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
}

typedef struct pack_task {
  isoslab_packing packing;
  char *elements;
  uint64_t first;
} pack_task;

static void pack_range(void *user, uint64_t begin, uint64_t end) {
  const pack_task *task = user;
  task->packing.pack(task->packing.user, task->elements + begin * task->packing.element_size,
                     task->first + begin, task->first + end);
}

void isoslab_gpu_pack(isoslab_gpu *gpu, void *buffer, uint64_t offset, uint64_t first,
                      isoslab_packing packing) {
  size_t size = packing.element_size;
  gpu->uploaded_bytes += packing.count * size;
  for (uint64_t done = 0, step; done < packing.count; done += step) {
    step = isoslab_min(gpu->chunk_size / size, packing.count - done);
    pack_task task = {packing, next_chunk(gpu), first + done};
    if (gpu->fault.status != ISOSLAB_OK)
      return; /* the chunk may still be in use */
    isoslab_parallel_for(gpu->team, step, 128 * ISOSLAB_KIB / size, pack_range, &task);
    gpu->backend->write(gpu->link, gpu->queues[ISOSLAB_UPLOADS], buffer, offset + done * size,
                        task.elements, step * size);
    chunk_queued(gpu, ISOSLAB_UPLOADS);
  }
}

void isoslab_gpu_unpack(isoslab_gpu *gpu, void *buffer, uint64_t offset,
                        isoslab_unpacking unpacking) {
  char *chunk = next_chunk(gpu);
  gpu->backend->read(gpu->link, gpu->queues[ISOSLAB_DOWNLOADS], chunk, buffer, offset,
                     unpacking.count * unpacking.element_size);
  chunk_queued(gpu, ISOSLAB_DOWNLOADS);
  gpu->chunks[gpu->chunk_index].pending = unpacking;
}

static void copy_out(const isoslab_unpacking *self, const void *bytes, uint64_t begin,
                     uint64_t end) {
  memcpy((char *)self->user + begin, (const char *)bytes + begin, end - begin);
}

void isoslab_gpu_download(isoslab_gpu *gpu, void *host, void *buffer, uint64_t offset,
                          uint64_t size) {
  for (uint64_t done = 0, step; done < size; done += step) {
    char *to = (char *)host + done;
    step = isoslab_min(isoslab_pinned_run(to, gpu->link.device), size - done);
    if (step > 0) {
      gpu->backend->read(gpu->link, gpu->queues[ISOSLAB_DOWNLOADS], to, buffer, offset + done,
                         step);
    } else {
      step = isoslab_min(gpu->chunk_size, size - done);
      isoslab_gpu_unpack(
          gpu, buffer, offset + done,
          (isoslab_unpacking){.unpack = copy_out, .count = step, .element_size = 1, .user = to});
    }
  }
}

isoslab_status isoslab_gpu_fetch(isoslab_gpu *gpu, void *host, void *buffer, uint64_t offset,
                                 size_t size) {
  char *chunk = next_chunk(gpu);
  gpu->backend->read(gpu->link, gpu->queues[ISOSLAB_KERNELS], chunk, buffer, offset, size);
  if (gpu->fault.status == ISOSLAB_OK)
    gpu->backend->finish(gpu->link, gpu->queues[ISOSLAB_KERNELS]);
  if (gpu->fault.status == ISOSLAB_OK)
    memcpy(host, chunk, size);
  /* The chunk is free again: let it be the next one taken. */
  gpu->chunk_index = (gpu->chunk_index + ISOSLAB_RING_LENGTH - 1) % ISOSLAB_RING_LENGTH;
  return gpu->fault.status;
}

isoslab_status isoslab_gpu_finish(isoslab_gpu *gpu) {
  for (size_t i = 0; i < ISOSLAB_RING_LENGTH && gpu->ring; i++)
    next_chunk(gpu);
  for (int queue = 0; queue < ISOSLAB_QUEUE_COUNT; queue++)
    if (gpu->queues[queue])
      gpu->backend->finish(gpu->link, gpu->queues[queue]);
  return gpu->fault.status;
}
