/* Simplifies a mesh in host memory, at once or window by window, on any device.
 *
 * The simplifier only ever merges a point into a neighbour. It measures every new triangle against
 * the input, and keeps no state of its own. So a second call may go on where the first has stopped,
 * in another slab or with a wider tolerance, and errors still do not add up.
 *
 * The functions that take a context run within a begun call, and choose their own workers. They
 * leave a failure in context->fault. */
#ifndef ISOSLAB_SIMPLIFY_H
#define ISOSLAB_SIMPLIFY_H

#include "runtime/context.h"

/* The first corner of a triangle that has gone. */
#define ISOSLAB_GONE 0xffffffffu
/* About so many points are worked on at once, in 250 bytes each. The number shows in the result. */
#define ISOSLAB_TILE_POINTS (3U << 18)

typedef struct isoslab_simplification {
  /* Only points with equal ids are joined. Triangles that touch in any other way are left alone. */
  const void *points;
  bool has_double_points;
  double origin[3]; /* of doubles: near the surface, and the same for all its windows */
  uint32_t point_count;

  /* The surface that distances are measured to, with 3 ids a triangle. */
  const uint32_t *input;
  uint32_t input_count;
  /* May be NULL. If the input has itself been simplified, the `errors` that came of it. */
  const float *input_errors;

  /* What has become of the input so far: at first, a copy of it. Triangles change in place. Any
   * may have gone, and the caller may remove those between calls. */
  uint32_t *triangles;
  uint32_t triangle_count;
  /* Each may be NULL, or has a value for each of `triangles`. A point where either changes moves
   * only along that line. Groups are below 2^24. Patches 1 to 6 lie in the faces of a box around
   * everything, where triangles of other groups may touch them. */
  const uint8_t *patches;
  const uint32_t *groups;
  /* The same two for each triangle of `input`, so that those lines stay within the tolerance. */
  const uint8_t *input_patches;
  const uint32_t *input_groups;
  bool groups_may_cross;  /* then triangles of different groups are never in each other's way */
  const uint8_t *doubled; /* may be NULL; 1 for each of `triangles` that counts twice, else 0 */
  const uint8_t *locks;   /* may be NULL; the points for which it is not 0 stay */
  /* For each point, a bound on the distance between its triangles and the input, both ways. It
   * starts as input_errors or 0. The call raises it, and error_bound with it. */
  float *errors;
  double error_bound;

  double tolerance; /* in the points' units */
  /* Unless `axis` is 0, only triangles change whose corners all have low <= dot(axis, p) < high.
   * Both lists must hold every triangle that reaches into this slab. More do no harm and do not
   * show in the result, if points and input triangles keep their order from window to window. */
  double axis[3], low, high;
  bool allows_slivers;
  uint32_t tile_points; /* 0 stands for ISOSLAB_TILE_POINTS */

  uint64_t held_host_bytes; /* what the caller holds of the host budget */
  double progress_from, progress_to;
  uint64_t dropped_count; /* the call adds the triangles that it has made go */
} isoslab_simplification;

/* Makes context->workers ready, for their threads or to learn early that a device is missing. */
isoslab_status isoslab_choose_simplifier(isoslab_context *context);
/* Host bytes that are enough for a pass over any ordinary mesh with so many points. */
uint64_t isoslab_ample_pass_bytes(uint64_t point_count, uint64_t triangle_count);

/* One pass. It makes no triangle that stands for more than about sixty of the input's. */
isoslab_status isoslab_simplify_window(isoslab_context *context, isoslab_simplification *job);

/* Whether a pass has gone so far that its result should be the input of another. */
static inline bool isoslab_needs_another_pass(uint64_t count_before, uint64_t count_after) {
  return count_after > 0 && count_before >= 24 * count_after;
}

/* As many passes as a whole mesh needs. `input` must be a copy of `triangles`, whose patches and
 * groups it is given, and there is no slab. With a `target`, it widens the tolerance until at most
 * so many triangles are left, and fails with ISOSLAB_ERROR_TOO_MANY_TRIANGLES if none does.
 * job->tolerance then is the widest allowed, or 0 for any. */
isoslab_status isoslab_simplify_whole(isoslab_context *context, isoslab_simplification *job,
                                      uint64_t target);

#endif
