/* One pass over a recipe's slices in slabs, on one device and within both budgets. In a call that
 * ranks share, it passes over this rank's slices alone, which may be none. */
#ifndef ISOSLAB_WALK_H
#define ISOSLAB_WALK_H

#include "prepare/recipe.h"

/* A slab. Slices count from 0. */
typedef struct isoslab_slab_visit {
  isoslab_worker *worker;
  isoslab_block *const *blocks;
  isoslab_plan plan;            /* unit_count is the most slices that a slab owns */
  int64_t begin, end;           /* its own slices */
  bool is_first, is_last;       /* of an attempt */
  int64_t held_begin, held_end; /* with the halo, as far as there are slices */
  const void *slices;           /* from held_begin on; see isoslab_slicer_make() */
} isoslab_slab_visit;

typedef struct isoslab_walk {
  const isoslab_program *program;
  bool needs_float64;
  int64_t halo_below, halo_above;
  uint64_t slice_limit;     /* at most this many a slab; 0 is automatic */
  uint64_t held_host_bytes; /* as in isoslab_workload */
  double progress_from, progress_to;
  /* May be NULL. Adds what `visit` needs for a slab that owns slice_count slices. */
  void (*state_needs)(void *user, const isoslab_worker *worker, uint64_t slice_count,
                      isoslab_needs *needs);
  /* Takes the slabs in order. If the GPU of "auto" fails, the walk starts again on the CPU, so the
   * first slab must reset all sums. Failures go to worker->fault. */
  isoslab_status (*visit)(void *user, const isoslab_slab_visit *visited);
  void *user;
} isoslab_walk;

/* Stands within a call, and leaves a failure in context->fault. */
isoslab_status isoslab_walk_slices(isoslab_context *context, const isoslab_recipe *recipe,
                                   const isoslab_walk *walk);

#endif
