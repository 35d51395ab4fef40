#include "own_stages.h"

#include "mesh/stage.h"

static isoslab_status (*show)(const shown_part *part);

/* Room for a copy of all that comes before the lists of what is kept. */
static isoslab_stage_needs state_needs(const uint64_t counts[2]) {
  return (isoslab_stage_needs){.host_work_size = 64 * counts[0] + 24 * counts[1] + 512};
}

static isoslab_status run(const isoslab_mesh_part *part) {
  isoslab_gpu *gpu = part->gpu;
  uint64_t size = part->layout.starts[ISOSLAB_PART_KEPT_POINTS];
  if (gpu) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, part->host_work, part->memory, 0, size);
    ISOSLAB_TRY(isoslab_drain(part->worker));
  }
  isoslab_status status = show(&(shown_part){part->surface, gpu != NULL, part->layout,
                                             gpu ? part->host_work : part->memory});
  if (status != ISOSLAB_OK)
    return ISOSLAB_FAIL(&part->worker->fault, status, "the tests' stage failed");
  if (gpu)
    isoslab_gpu_send_table(gpu, part->memory, part->host_work, size);
  return isoslab_drain(part->worker);
}

static isoslab_mesh_stage own_stage = {.needs_marks = true, .state_needs = state_needs, .run = run};

void use_own_stage(isoslab_status (*look)(const shown_part *part), bool may_drop) {
  show = look;
  own_stage.may_drop = may_drop;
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
