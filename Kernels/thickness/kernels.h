/* The GPU kernels of local thickness and drainage, for CUDA and OpenCL. */
#ifndef ISOSLAB_THICKNESS_KERNELS_H
#define ISOSLAB_THICKNESS_KERNELS_H

#include "thickness/balls.h"

#if ISOSLAB_ON_GPU

#define ISOSLAB_BALL_PARAMETERS                                                                    \
  isoslab_ball_round own, ISOSLAB_GLOBAL const uint64_t *levels, ISOSLAB_GLOBAL uint8_t *image,    \
      ISOSLAB_GLOBAL uint32_t *planes, ISOSLAB_GLOBAL uint32_t *parents,                           \
      ISOSLAB_GLOBAL uint32_t *counts

#define ISOSLAB_DEFINE_BALL_KERNEL(name)                                                           \
  ISOSLAB_KERNEL void name(ISOSLAB_BALL_PARAMETERS) {                                              \
    const isoslab_balls balls = {own, levels, image, planes, parents, counts};                     \
    if (isoslab_item() < own.word_count)                                                           \
      isoslab_##name(&balls, (uint32_t)isoslab_item(), (uint32_t)isoslab_item() + 1);              \
  }
ISOSLAB_BALL_STEPS(ISOSLAB_DEFINE_BALL_KERNEL)

/* The shares of a word are consecutive work items, and their number is a power of two. */
ISOSLAB_KERNEL void fill_balls(ISOSLAB_BALL_PARAMETERS) {
  const isoslab_balls balls = {own, levels, image, planes, parents, counts};
  const uint64_t word = isoslab_item() >> isoslab_highest_bit(own.shares);
  if (word < own.word_count)
    isoslab_fill_share(&balls, (uint32_t)word, (uint32_t)word + 1,
                       isoslab_lane() & (own.shares - 1));
}

#endif
#endif
