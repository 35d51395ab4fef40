/* Geodesic tortuosity: a front leaves the pores of one face at unit speed, and the solid is a wall.
 */
#include "paths/pore_paths.h"

#include <math.h>

static void read_last_face(const pore_paths *job, int axis) {
  const int64_t *dims = job->image.dims;
  const int64_t strides[3] = {1, dims[0], dims[0] * dims[1]};
  const int fast = axis == 0 ? 1 : 0, slow = axis == 2 ? 1 : 2;
  const float *face = job->field + (dims[axis] - 1) * strides[axis];
  double sum = 0, least = INFINITY;
  uint64_t count = 0;
  for (int64_t j = 0; j < dims[slow]; ++j)
    for (int64_t i = 0; i < dims[fast]; ++i) {
      const float length = face[j * strides[slow] + i * strides[fast]];
      if (isfinite(length)) {
        sum += length;
        least = fmin(least, length);
        ++count;
      }
    }
  if (count == 0)
    return;
  /* Rounded as the lengths are, so that a straight channel gives 1. */
  const double straight = (float)((double)(dims[axis] - 1) * fabs(job->image.spacing[axis]));
  job->paths->tortuosity[axis] = sum / (double)count / straight;
  job->paths->least_tortuosity[axis] = least / straight;
}

isoslab_status isoslab_paths_measure_tortuosity(pore_paths *job, int axis) {
  paths_selection inlet = {job, VOXEL_PORE, axis}, pores = {job, VOXEL_PORE, -1};
  job->paths->tortuosity[axis] = job->paths->least_tortuosity[axis] = NAN;
  if (job->options.skip_axis[axis] || job->image.dims[axis] < 2 ||
      !isoslab_paths_selects_any(&inlet))
    return ISOSLAB_OK;
  const isoslab_volume seeds = isoslab_paths_select(&inlet), speed = isoslab_paths_select(&pores);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.speed = &speed;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_distance(job->calls.context, &seeds, &options, job->field)));
  read_last_face(job, axis);
  return ISOSLAB_OK;
}
