/* Smooths a mesh in host memory, on any device, without shrinking it.
 *
 * No triangle flips or comes to cross another. Points stay where the surface is open or branches,
 * and where three patches meet. Those between two patches move along that line. */
#ifndef ISOSLAB_FINISH_SMOOTH_H
#define ISOSLAB_FINISH_SMOOTH_H

#include "finish/enclosure.h"
#include "runtime/context.h"

/* A GPU's chunks for windows of any size. With one size, they are pinned once. */
#define ISOSLAB_WINDOW_CHUNK (UINT64_C(4) << 20)

typedef struct isoslab_smoothing {
  const void *points;
  bool has_double_points;
  uint32_t point_count;
  const uint32_t *triangles; /* any may have gone, as in simplify.h */
  uint32_t triangle_count;
  /* Each may be NULL, or has a value for each triangle, as in simplify.h. The points of patches
   * beyond 6 stay, and under has_curved_caps those of all but 0. */
  const uint8_t *patches;
  const uint32_t *groups;
  bool has_curved_caps, groups_may_cross;

  int step_count;
  double limit;          /* how far a point may end from its place in `points` */
  isoslab_enclosure box; /* which no point leaves */
  /* May be NULL. What an earlier call has made of the points. Those that cannot move stay there. */
  const void *start;
  const uint8_t *locks; /* may be NULL; the points for which it is not 0 stay, but still pull */
  void *result;         /* apart from the other arrays */

  uint32_t room[2]; /* may be 0; counts to plan for, so that later calls can reuse the memory */
  uint64_t held_host_bytes;
  double progress_from, progress_to;
} isoslab_smoothing;

extern const isoslab_program isoslab_smooth_program;

/* The most working memory that so many points and triangles take, where the work is done. */
uint64_t isoslab_smoothing_bytes(const uint32_t counts[2], bool has_double_points, bool is_on_gpu);

/* Runs within a begun call, chooses its own workers, and leaves a failure in context->fault. */
isoslab_status isoslab_smooth(isoslab_context *context, const isoslab_smoothing *job);

#endif
