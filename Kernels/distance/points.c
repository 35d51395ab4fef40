/* Places points in the grid, and seeds the nodes around seed points. */
#include "distance/distance_job.h"

#include <inttypes.h>

/* A point this close to a node along an axis, in cells, lies on it: positions get rounded. */
#define SNAP 1e-3

void isoslab_locate_point(const isoslab_distance_job *job, uint64_t id, double index[3]) {
  const isoslab_volume *volume = &job->volume;
  const void *points = job->options.points;
  double offset[3];
  for (uint64_t axis = 0; axis < 3; axis++)
    offset[axis] =
        (job->options.point_type == ISOSLAB_FLOAT32 ? ISOSLAB_AT(float, points, 3 * id + axis)
                                                    : ISOSLAB_AT(double, points, 3 * id + axis)) -
        volume->origin[axis];
  for (int axis = 0; axis < 3; axis++) {
    const double *column = volume->direction + axis;
    double along = column[0] * offset[0] + column[3] * offset[1] + column[6] * offset[2];
    double spacing = volume->spacing[axis], start = (double)volume->whole_start[axis];
    index[axis] =
        job->dims[axis] > 1 ? along / spacing - start : (along - start * spacing) / job->unit;
  }
}

static void seed_cell(isoslab_distance_job *job, const double index[3], double time) {
  for (int corner = 0; corner < 8; corner++) {
    int64_t at[3];
    double square = 0;
    for (int axis = 0; axis < 3; axis++) {
      double node = corner >> axis & 1 ? ceil(index[axis]) : floor(index[axis]);
      double offset = (node - index[axis]) * job->steps[axis];
      at[axis] = (int64_t)node;
      square += offset * offset;
    }
    at[2] -= job->first_slice;
    if (at[2] >= 0 && at[2] < job->slice_count)
      isoslab_seed_node(job, (uint64_t)((at[2] * job->dims[1] + at[1]) * job->dims[0] + at[0]),
                        time, sqrt(square));
  }
}

isoslab_status isoslab_seed_points(isoslab_distance_job *job) {
  isoslab_fault *fault = &job->worker->fault;
  isoslab_blank_field(job);
  for (uint64_t id = 0; id < job->options.point_count; id++) {
    double index[3], time = job->options.start_times ? job->options.start_times[id] : 0;
    if (id % 65536 == 0)
      ISOSLAB_TRY(isoslab_progress(job->worker, ISOSLAB_POLL));
    if (!(time >= 0 && time / job->unit <= ISOSLAB_LATEST_START))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "seed point %" PRIu64 " starts at %g; that must be from 0 to %g", id,
                          time, ISOSLAB_LATEST_START * job->unit);
    isoslab_locate_point(job, id, index);
    for (int axis = 0; axis < 3; axis++) {
      if (fabs(index[axis] - round(index[axis])) <= SNAP)
        index[axis] = round(index[axis]);
      if (!(index[axis] >= 0 && index[axis] <= (double)(job->dims[axis] - 1)))
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                            "seed point %" PRIu64 " lies outside the grid along %c", id,
                            'x' + axis);
    }
    seed_cell(job, index, time / job->unit);
  }
  return ISOSLAB_OK;
}
