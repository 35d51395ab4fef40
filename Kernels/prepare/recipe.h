/* A checked image with its preparation: all that is needed to make any of its prepared slices. */
#ifndef ISOSLAB_RECIPE_H
#define ISOSLAB_RECIPE_H

#include "prepare/footprint.h"
#include "runtime/planner.h"

/* Host blocks and GPU buffers that making slices takes. Algorithms number their own from here. */
enum { ISOSLAB_SLICER_BLOCKS = 6, ISOSLAB_SLICER_BUFFERS = 5 };
/* Those that a last step may use, at the other end. */
enum {
  ISOSLAB_LAST_STEP_BLOCK = ISOSLAB_MAX_BLOCKS - 4,
  ISOSLAB_LAST_STEP_BUFFER = ISOSLAB_MAX_BUFFERS - 4
};

/* An algorithm's own last step, which changes prepared slices in place. */
typedef struct isoslab_last_step {
  void (*state_needs)(const void *user, const isoslab_worker *worker, uint64_t slice_count,
                      isoslab_needs *needs);
  /* `slices` is host memory, or a buffer if the worker has a GPU. Failures go to worker->fault. */
  isoslab_status (*apply)(const void *user, isoslab_worker *worker, isoslab_block *const *blocks,
                          int64_t first, int64_t count, void *slices);
  const void *user;
} isoslab_last_step;

typedef struct isoslab_recipe {
  isoslab_volume source;       /* as given, less its preparation */
  isoslab_preparation steps;   /* fitted, with the border folded into the crop */
  isoslab_volume result;       /* type, extent and geometry of what is made; it has no samples */
  isoslab_footprint footprint; /* within the slices of `result` */
  isoslab_last_step last_step; /* optional */
  isoslab_handle handle;       /* never 0: the source's, or one for this recipe alone */
} isoslab_recipe;

/* These stand within a call, and leave a failure in context->fault. */

/* Checks an image, which needs no preparation, and fits what is to be fitted. The result is the
 * whole prepared image or, for a piece of a volume, all that the piece suffices for. Flags and
 * other arrays are left to the caller. */
isoslab_status isoslab_make_recipe(isoslab_context *context, const isoslab_volume *volume,
                                   isoslab_recipe *recipe);
/* Makes the result a box of itself, with the same samples there. `start` counts as result.start. */
isoslab_status isoslab_narrow_recipe(isoslab_context *context, isoslab_recipe *recipe,
                                     const int64_t start[3], const int64_t dims[3]);
/* Whether a GPU needs double precision to follow it. */
bool isoslab_recipe_needs_float64(const isoslab_recipe *recipe);

#endif
