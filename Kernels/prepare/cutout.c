#include "prepare/cutout.h"

#include "runtime/system.h"

typedef struct copy {
  const isoslab_cutout *cut;
  char *to;
} copy;

/* Locates element `index`, and counts the elements up to `end` that follow it at equal steps in
 * memory. */
static const char *find_run(const isoslab_cutout *cut, uint64_t index, uint64_t end,
                            uint64_t *count) {
  uint64_t x = index % cut->width, row = index / cut->width, y = row % cut->height;
  uint64_t run = cut->row_pitch != cut->width * cut->stride ? cut->width - x
                 : cut->slice_pitch != cut->height * cut->row_pitch
                     ? (cut->height - y) * cut->width - x
                     : end - index;
  *count = isoslab_min(run, end - index);
  return cut->corner +
         (row / cut->height * cut->slice_pitch + y * cut->row_pitch + x * cut->stride) * cut->size;
}

static void pack_range(void *user, void *elements, uint64_t begin, uint64_t end) {
  const isoslab_cutout *cut = ((const copy *)user)->cut;
  for (uint64_t index = begin, count; index < end; index += count) {
    const char *from = find_run(cut, index, end, &count);
    isoslab_gather((char *)elements + (index - begin) * cut->size, from, count, cut->size,
                   cut->stride);
  }
}

static void copy_range(void *user, uint64_t begin, uint64_t end) {
  const copy *task = user;
  pack_range(user, task->to + begin * task->cut->size, begin, end);
}

void isoslab_pack_cutout(isoslab_worker *worker, const isoslab_cutout *cut, void *to,
                         uint64_t offset) {
  isoslab_gpu *gpu = worker->gpu;
  uint64_t end = cut->width * cut->height * cut->depth;
  if (!gpu) {
    isoslab_parallel_for(worker->team, end, 128 * ISOSLAB_KIB, copy_range,
                         &(copy){cut, (char *)to + offset});
  } else if (cut->is_on_device) {
    for (uint64_t index = 0, count; index < end; index += count) {
      void *from = (void *)find_run(cut, index, end, &count);
      gpu->backend->copy(gpu->link, gpu->queues[ISOSLAB_KERNELS], to, offset + index * cut->size,
                         from, 0, count * cut->size);
    }
  } else {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_UPLOADS);
    isoslab_gpu_pack(gpu, to, offset, 0,
                     (isoslab_packing){pack_range, end, cut->size, &(copy){cut, NULL}});
    isoslab_gpu_order(gpu, ISOSLAB_UPLOADS, ISOSLAB_KERNELS);
  }
}
