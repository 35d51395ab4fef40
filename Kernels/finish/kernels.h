/* The kernels of smoothing, for CUDA and OpenCL. A work item takes one element of a step. */
#ifndef ISOSLAB_FINISH_KERNELS_H
#define ISOSLAB_FINISH_KERNELS_H

#include "finish/guards.h"

#if ISOSLAB_ON_GPU
#define ISOSLAB_DEFINE_SMOOTHER_KERNEL(step)                                                       \
  ISOSLAB_KERNEL void smooth_##step(isoslab_smoother_settings settings,                            \
                                    ISOSLAB_GLOBAL uint8_t *memory, uint32_t count) {              \
    const isoslab_smoother own = isoslab_smoother_in(&settings, memory);                           \
    if (isoslab_item() < count)                                                                    \
      isoslab_smoother_##step(&own, (uint32_t)isoslab_item());                                     \
  }
ISOSLAB_SMOOTHER_STEPS(ISOSLAB_DEFINE_SMOOTHER_KERNEL)
#endif

#endif
