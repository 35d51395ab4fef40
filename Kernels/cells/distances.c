/* Makes the samples of a slice: a plane's distance at each point, where the points are. */
#include "cells/device.h"

enum { POINT_GRAIN = 1 << 15 };

static isoslab_plane plane_of(const isoslab_cell_job *job) {
  return isoslab_make_plane(job->options.plane_origin, job->options.plane_normal);
}

uint64_t isoslab_distances_size(const isoslab_cell_job *job) {
  return job->options.by_plane ? job->grid.point_count * sizeof(double) : 0;
}

double isoslab_distance_at(const isoslab_cell_job *job, uint64_t point) {
  const isoslab_plane plane = plane_of(job);
  return isoslab_plane_distance(&plane, job->arrays.positions, job->pass.has_double_positions,
                                point);
}

int isoslab_side_of_plane(const isoslab_cell_job *job, uint64_t point) {
  return isoslab_distance_at(job, point) >= isoslab_double_from_bits(job->pass.threshold);
}

static void fill_range(void *user, uint64_t begin, uint64_t end) {
  const isoslab_cell_job *job = user;
  const isoslab_plane plane = plane_of(job);
  const void *positions = job->arrays.positions;
  double *distances = (double *)job->arrays.samples;
  bool is_double = job->pass.has_double_positions;
  for (uint64_t point = begin; point < end; point++)
    distances[point] = isoslab_plane_distance(&plane, positions, is_double, point);
}

void isoslab_find_distances_on_host(isoslab_cell_job *job, double *distances) {
  job->arrays.samples = distances;
  isoslab_parallel_for(job->context->workers->team, job->grid.point_count, POINT_GRAIN, fill_range,
                       job);
}

void isoslab_find_distances_on_device(const isoslab_cell_device *device) {
  const isoslab_plane plane = plane_of(device->job);
  ISOSLAB_LAUNCH(device->worker->gpu, "find_point_distances", device->pass.point_count,
                 ISOSLAB_ARGUMENT(plane), ISOSLAB_ARGUMENT(ISOSLAB_BUFFER(device, positions)),
                 ISOSLAB_ARGUMENT(device->pass.has_double_positions),
                 ISOSLAB_ARGUMENT(device->pass.point_count),
                 ISOSLAB_ARGUMENT(ISOSLAB_BUFFER(device, samples)));
}
