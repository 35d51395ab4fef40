/* Runs one step of a preparation over some slices, on each kind of device. */
#ifndef ISOSLAB_STEPS_H
#define ISOSLAB_STEPS_H

#include "prepare/sample_math.h"
#include "runtime/context.h"

typedef enum isoslab_step_kind {
  ISOSLAB_STEP_CONVERT,
  ISOSLAB_STEP_MEDIAN,
  ISOSLAB_STEP_BLUR_ACROSS, /* along z */
  ISOSLAB_STEP_BLUR_WITHIN  /* along y and x */
} isoslab_step_kind;

/* The pointers are buffers if the worker has a GPU. */
typedef struct isoslab_step {
  isoslab_step_kind kind;
  isoslab_sweep sweep;
  isoslab_conversion conversion;
  const float *weights;
  const void *from;
  uint64_t from_offset; /* bytes; only for converting on a GPU */
  void *to;
} isoslab_step;

extern const isoslab_program isoslab_prepare_program;

void isoslab_step_by_reference(const isoslab_step *step);
void isoslab_step_on_cpu(isoslab_step *step, isoslab_team *team);
/* `module` is that of isoslab_prepare_program. */
void isoslab_step_on_gpu(const isoslab_step *step, isoslab_gpu *gpu, void *module);

#endif
