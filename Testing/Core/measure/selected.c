#include "selected.h"

#include "measure/segmenter.h"
#include "measure/selection.h"

typedef struct copy {
  char *samples;
  size_t slice_size;
} copy;

static isoslab_status copy_slab(void *user, const isoslab_slab_visit *stride) {
  const copy *task = user;
  isoslab_gpu *gpu = stride->worker->gpu;
  char *to = task->samples + stride->held_begin * task->slice_size;
  size_t size = (stride->held_end - stride->held_begin) * task->slice_size;
  if (gpu) {
    isoslab_gpu_order(gpu, ISOSLAB_KERNELS, ISOSLAB_DOWNLOADS);
    isoslab_gpu_download(gpu, to, (void *)stride->slices, 0, size);
  } else {
    memcpy(to, stride->slices, size);
  }
  return isoslab_drain(stride->worker);
}

isoslab_status select_samples(isoslab_context *context, const isoslab_volume *volume,
                              const isoslab_measure_options *options, int only_largest,
                              uint64_t minimum_voxels, void *samples) {
  ISOSLAB_TRY(isoslab_begin_call(context));
  isoslab_selection_rule rule = {options->threshold, options->pore, options->connectivity,
                                 only_largest, .minimum_voxels = minimum_voxels};
  copy task = {samples, volume->dims[0] * volume->dims[1] * isoslab_type_size(volume->type)};
  isoslab_recipe recipe;
  isoslab_selection *selection = NULL;
  if (isoslab_make_recipe(context, volume, &recipe) == ISOSLAB_OK &&
      isoslab_select_components(context, &recipe, &rule, &selection) == ISOSLAB_OK)
    isoslab_walk_slices(context, &recipe,
                        &(isoslab_walk){.program = &isoslab_measure_program,
                                        .halo_below = 1,
                                        .halo_above = 2,
                                        .slice_limit = options->slices_per_slab,
                                        .held_host_bytes = isoslab_selection_bytes(selection),
                                        .visit = copy_slab,
                                        .user = &task});
  isoslab_selection_destroy(selection);
  return isoslab_end_call(context);
}
