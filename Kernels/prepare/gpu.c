#include "prepare/steps.h"
#include "runtime/system.h"

void isoslab_step_on_gpu(const isoslab_step *step, isoslab_gpu *gpu, void *module) {
  const isoslab_sweep *sweep = &step->sweep;
  uint64_t item_count =
      isoslab_round_up(sweep->width, ISOSLAB_GROUP) * sweep->height * sweep->count;
  const isoslab_argument over = ISOSLAB_ARGUMENT(*sweep), weights = ISOSLAB_ARGUMENT(step->weights),
                         from = ISOSLAB_ARGUMENT(step->from), to = ISOSLAB_ARGUMENT(step->to);
  void *running = gpu->module;
  gpu->module = module;
  if (step->kind == ISOSLAB_STEP_CONVERT)
    ISOSLAB_LAUNCH(gpu, "convert", item_count, over, ISOSLAB_ARGUMENT(step->conversion), from,
                   ISOSLAB_ARGUMENT(step->from_offset), to);
  else if (step->kind == ISOSLAB_STEP_MEDIAN)
    ISOSLAB_LAUNCH(gpu, "median", item_count, over, from, to);
  else
    ISOSLAB_LAUNCH(gpu, step->kind == ISOSLAB_STEP_BLUR_ACROSS ? "blur_across" : "blur_within",
                   item_count, over, weights, from, to);
  gpu->module = running;
}
