#include "own_stages.h"

#include "mesh/stage.h"

#include <stdlib.h>

static isoslab_status (*show)(const shown_part *part);

static isoslab_status run(const isoslab_mesh_part *part) {
  isoslab_gpu *gpu = part->gpu;
  const uint64_t size = part->layout.starts[ISOSLAB_PART_TRIANGLES] +
                        3 * sizeof(uint32_t) * part->layout.triangle_count;
  uint8_t *copy = gpu ? calloc(1, size) : NULL;
  if (gpu) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    /* Nothing has written the gaps between the arrays. */
    const uint64_t *starts = part->layout.starts, last = starts[ISOSLAB_PART_TRIANGLES];
    for (size_t i = ISOSLAB_COLUMN_POINTS; i <= ISOSLAB_COLUMN_GRADIENTS; i++) {
      const uint64_t start = starts[isoslab_part_array_of(i)];
      isoslab_gpu_download(gpu, copy + start, part->memory, start,
                           part->layout.point_count * part->builder->columns[i].element_size);
    }
    isoslab_gpu_download(gpu, copy + last, part->memory, last, size - last);
  }
  isoslab_status status = isoslab_drain(part->worker);
  if (status == ISOSLAB_OK)
    status = show(&(shown_part){part->builder->surfaces[part->surface].counts[1], gpu != NULL,
                                part->layout, gpu ? copy : part->memory});
  free(copy);
  return status == ISOSLAB_OK
             ? ISOSLAB_OK
             : ISOSLAB_FAIL(&part->worker->fault, status, "the tests' stage failed");
}

static const isoslab_mesh_stage own_stage = {.run = run};

void use_own_stage(isoslab_status (*look)(const shown_part *part)) {
  show = look;
}

void narrow_ids_up_to(isoslab_context *context, uint64_t limit) {
  context->narrow_limit = limit;
}

void choose_library_stages(isoslab_builder *builder) __asm__("__real_isoslab_choose_stages");
void choose_all_stages(isoslab_builder *builder) __asm__("__wrap_isoslab_choose_stages");

void choose_all_stages(isoslab_builder *builder) {
  if (show)
    builder->stages[builder->stage_count++] = &own_stage;
  choose_library_stages(builder);
}
