/* Normals of a finished mesh: the mean of the unit normals of each point's triangles. They are
 * summed as integers, so the order of the threads does not show. */
#ifndef ISOSLAB_FINISH_NORMALS_H
#define ISOSLAB_FINISH_NORMALS_H

#include "runtime/team.h"

/* Gives what a triangle adds to the sums of its corners. */
void isoslab_face_share(const void *points, bool has_double_points, const uint32_t *ids,
                        int32_t share[3]);

static inline void isoslab_add_share(void *sums, const int32_t share[3], int32_t sign) {
  for (int axis = 0; axis < 3; axis++)
    __atomic_fetch_add((uint32_t *)sums + axis, (uint32_t)(sign * share[axis]), __ATOMIC_RELAXED);
}

/* Replaces a point's three sums by the floats of its normal. */
void isoslab_sums_to_normal(void *sums);

/* Does all that for a whole mesh. Any triangle may have gone, as in simplify.h. */
void isoslab_face_normals(isoslab_team *team, const void *points, bool has_double_points,
                          uint32_t point_count, const uint32_t *triangles, uint32_t triangle_count,
                          float *normals);

#endif
