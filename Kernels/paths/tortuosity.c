/* Geodesic tortuosity: a front leaves the pores of one face at unit speed, and the solid is a wall.
 */
#include "paths/front.h"

#include "platform/memory.h"

#include <math.h>

/* `times` starts at the image's first voxel, and is in this unit. */
static void read_last_face(const pore_paths *job, int axis, const float *times,
                           const int64_t strides[3], double unit, isoslab_paths *paths) {
  const int64_t *dims = job->image.dims;
  const int fast = axis == 0 ? 1 : 0, slow = axis == 2 ? 1 : 2;
  const float *face = times + (dims[axis] - 1) * strides[axis];
  double sum = 0, least = INFINITY;
  uint64_t count = 0;
  for (int64_t j = 0; j < dims[slow]; ++j)
    for (int64_t i = 0; i < dims[fast]; ++i) {
      const float length = (float)(face[j * strides[slow] + i * strides[fast]] * unit);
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
  paths->tortuosity[axis] = sum / (double)count / straight;
  paths->least_tortuosity[axis] = least / straight;
}

/* The axes that are still to be measured. */
typedef struct axis_list {
  int axes[3], count;
} axis_list;

static isoslab_status solve_field(pore_paths *job, int axis, isoslab_paths *paths) {
  paths_selection inlet = {job, VOXEL_PORE, axis}, pores = {job, VOXEL_PORE, -1};
  const isoslab_volume seeds = isoslab_paths_select(&inlet), speed = isoslab_paths_select(&pores);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.speed = &speed;
  ISOSLAB_TRY(isoslab_note_call(
      &job->calls, isoslab_distance(job->calls.context, &seeds, &options, job->field)));
  const int64_t strides[3] = {1, job->image.dims[0], (int64_t)job->slice_voxels};
  read_last_face(job, axis, job->field, strides, 1, paths);
  return ISOSLAB_OK;
}

static void advance_fronts(void *fronts, uint64_t begin, uint64_t end) {
  for (uint64_t i = begin; i < end; ++i)
    isoslab_advance_front((pore_front *)fronts + i);
}

static isoslab_status finish_fronts(pore_paths *job, pore_front *fronts, int count,
                                    uint64_t pore_count) {
  for (bool is_over = false; !is_over;) {
    ISOSLAB_TRY(
        isoslab_paths_poll(job, fmin((double)fronts->taken_count / (1.5 * (double)pore_count), 1)));
    isoslab_parallel_for(job->team, (uint64_t)count, 1, advance_fronts, fronts);
    is_over = true;
    for (int i = 0; i < count; ++i)
      is_over &= fronts[i].is_over;
  }
  return ISOSLAB_OK;
}

/* Follows `width` fronts at once. It leaves those axes in the list whose fronts have overflowed. */
static isoslab_status follow_fronts(pore_paths *job, axis_list *list, int width, char *memory,
                                    uint64_t pore_count, isoslab_paths *paths) {
  const axis_list all = *list;
  list->count = 0;
  for (int first = 0; first < all.count; first += width) {
    const int count = (int)isoslab_min(width, all.count - first);
    pore_front fronts[3] = {0};
    for (int i = 0; i < count; ++i)
      fronts[i] = isoslab_front_in(memory + i * isoslab_front_size(job), job, all.axes[first + i]);
    isoslab_paths_next_call(job, 0.25 + 0.75 * (first + count) / all.count);
    ISOSLAB_TRY(finish_fronts(job, fronts, count, pore_count));
    for (const pore_front *front = fronts; front < fronts + count; ++front)
      if (front->has_overflowed)
        list->axes[list->count++] = front->axis;
      else
        read_last_face(job, front->axis, isoslab_first_time(front), front->strides,
                       isoslab_finest_spacing(&job->image), paths);
  }
  return ISOSLAB_OK;
}

/* Fronts take a thread each, and time by the pores. Fields take all threads, and time by the
 * voxels. The fronts take the place of the field and its speeds. */
static isoslab_status try_fronts(pore_paths *job, axis_list *list, isoslab_paths *paths) {
  const uint64_t size = isoslab_front_size(job), freed = 2 * job->voxel_count * sizeof(float);
  if (size == 0 || list->count == 0 || strcmp(job->calls.device_names, "cpu") != 0)
    return ISOSLAB_OK;
  const uint64_t threads = (uint64_t)isoslab_thread_count(job->calls.context);
  const uint64_t room = job->calls.host_bytes - job->held_bytes + freed;
  const uint64_t pooled = isoslab_pool_charged(job->calls.context->pool);
  const uint64_t width = isoslab_min(isoslab_min(threads, (uint64_t)list->count),
                                     (room - isoslab_min(pooled, room)) / size);
  const uint64_t pore_count = isoslab_paths_count(job, VOXEL_PORE);
  if (pore_count * threads > 2 * job->voxel_count * width)
    return ISOSLAB_OK;
  isoslab_discard_pages(job->field, job->field_size);
  char *memory = isoslab_map_memory(width * size);
  if (!memory)
    return isoslab_out_of_memory(&job->calls.fault, width * size);
  uint64_t *peak = &job->calls.report.peak_host_bytes;
  *peak = isoslab_max(*peak, job->held_bytes - freed + pooled + width * size);
  const isoslab_status status = follow_fronts(job, list, (int)width, memory, pore_count, paths);
  isoslab_unmap_memory(memory, width * size);
  return status;
}

isoslab_status isoslab_paths_measure_tortuosity(pore_paths *job, isoslab_paths *paths) {
  axis_list list = {0};
  for (int axis = 0; axis < 3; ++axis) {
    paths->tortuosity[axis] = paths->least_tortuosity[axis] = NAN;
    if (!job->options.skip_axis[axis] && job->image.dims[axis] > 1 &&
        isoslab_paths_selects_any(&(paths_selection){job, VOXEL_PORE, axis}))
      list.axes[list.count++] = axis;
  }
  ISOSLAB_TRY(try_fronts(job, &list, paths));
  const double done = job->calls.progress_to;
  for (int i = 0; i < list.count; ++i) {
    isoslab_paths_next_call(job, done + (1 - done) * (i + 1) / list.count);
    ISOSLAB_TRY(solve_field(job, list.axes[i], paths));
  }
  return ISOSLAB_OK;
}
