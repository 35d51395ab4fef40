/* How far a mesh is simplified if the caller asks for nothing. */
#include "isoslab_finish.h"

#include <math.h>

#define SHARE_OF_LONGEST_SIDE 0.001

/* A mesh that the call itself would refuse gets no tolerance. */
void isoslab_apply_default_tolerance(const isoslab_triangle_mesh *mesh,
                                     isoslab_finish_options *options) {
  if (options->simplify != 0 || options->target_triangles || options->smooth_steps ||
      options->fill_cavities || options->with_patches || !mesh->points ||
      (mesh->point_type != ISOSLAB_FLOAT32 && mesh->point_type != ISOSLAB_FLOAT64))
    return;
  double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
  for (uint64_t i = 0; i < 3 * mesh->point_count; i += 3)
    for (int axis = 0; axis < 3; axis++) {
      const double place = mesh->point_type == ISOSLAB_FLOAT64
                               ? ((const double *)mesh->points)[i + axis]
                               : ((const float *)mesh->points)[i + axis];
      low[axis] = place < low[axis] ? place : low[axis];
      high[axis] = place > high[axis] ? place : high[axis];
    }
  const double longest = fmax(high[0] - low[0], fmax(high[1] - low[1], high[2] - low[2]));
  options->simplify = isfinite(longest) ? SHARE_OF_LONGEST_SIDE * longest : 0;
}
