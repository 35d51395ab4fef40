/* Sorts the prepared image's voxels into pore, solid and uncounted, and hands them to the solver.
 */
#include "paths/pore_paths.h"

#include "runtime/reading.h"

#include <math.h>

enum { GRAIN = 1 << 16 };

/* The phases come in as the cylinder's flags. */
typedef struct phase_slab {
  const pore_paths *job;
  const void *samples;
  uint64_t stride;
  uint8_t *phases;
} phase_slab;

/* `wide` holds every value of `type`, so the comparison is exact. NaN is neither above nor below.
 */
#define SORT_AS(type, wide)                                                                        \
  for (uint64_t i = begin; i < end; ++i) {                                                         \
    const wide value = ((const type *)slab.samples)[i * slab.stride];                              \
    const uint8_t phase = value >= threshold  ? above                                              \
                          : value < threshold ? below                                              \
                                              : VOXEL_UNCOUNTED;                                   \
    slab.phases[i] = slab.phases[i] ? VOXEL_UNCOUNTED : phase;                                     \
  }                                                                                                \
  break

/* Whole numbers need no doubles, and so fill the vectors. */
#define SORT_SMALL(type)                                                                           \
  for (uint64_t i = begin; i < end; ++i) {                                                         \
    const uint8_t phase = ((const type *)slab.samples)[i * slab.stride] >= least ? above : below;  \
    slab.phases[i] = slab.phases[i] ? VOXEL_UNCOUNTED : phase;                                     \
  }                                                                                                \
  break

static void sort_voxels(void *user, uint64_t begin, uint64_t end) {
  const phase_slab slab = *(const phase_slab *)user;
  const double threshold = slab.job->options.threshold;
  const uint8_t above = slab.job->options.pore == ISOSLAB_PHASE_ABOVE ? VOXEL_PORE : VOXEL_SOLID;
  const uint8_t below = VOXEL_PORE + VOXEL_SOLID - above;
  const int32_t least = (int32_t)ceil(fmin(fmax(threshold, INT16_MIN), UINT16_MAX + 1));
  switch (slab.job->image.type) {
  case ISOSLAB_INT8: SORT_SMALL(int8_t);
  case ISOSLAB_UINT8: SORT_SMALL(uint8_t);
  case ISOSLAB_INT16: SORT_SMALL(int16_t);
  case ISOSLAB_UINT16: SORT_SMALL(uint16_t);
  case ISOSLAB_INT32: SORT_AS(int32_t, double);
  case ISOSLAB_UINT32: SORT_AS(uint32_t, double);
  case ISOSLAB_INT64: SORT_AS(int64_t, long double);
  case ISOSLAB_UINT64: SORT_AS(uint64_t, long double);
  case ISOSLAB_FLOAT32: SORT_AS(float, double);
  default: SORT_AS(double, double);
  }
}

/* The field is not in use yet, so samples that are not in memory go there. */
static isoslab_status fetch(pore_paths *job, const isoslab_volume *volume, int64_t first,
                            int64_t count, phase_slab *slab) {
  const isoslab_volume *image = &job->image;
  *slab = (phase_slab){job, job->field, 1, job->phases + first * job->slice_voxels};
  if (volume->preparation) {
    const int64_t start[3] = {image->start[0], image->start[1], image->start[2] + first};
    const int64_t dims[3] = {image->dims[0], image->dims[1], count};
    return isoslab_note_call(&job->calls, isoslab_prepare(job->calls.context, volume, start, dims,
                                                          job->field, slab->phases));
  }
  memset(slab->phases, 0, count * job->slice_voxels);
  if (volume->read)
    return isoslab_read_slices(volume, first, count, job->field, &job->calls.fault);
  slab->stride = volume->component_count;
  slab->samples = (const char *)volume->samples +
                  (first * job->slice_voxels * slab->stride + volume->component) *
                      isoslab_type_size(image->type);
  return ISOSLAB_OK;
}

static void hide_flagged(const pore_paths *job) {
  const isoslab_volume *image = &job->image, *volume = &job->volume;
  int64_t shift[3];
  for (int axis = 0; axis < 3; ++axis)
    shift[axis] = image->start[axis] - volume->start[axis];
  uint8_t *phase = job->phases;
  for (int64_t z = shift[2]; z < shift[2] + image->dims[2]; ++z)
    for (int64_t y = shift[1]; y < shift[1] + image->dims[1]; ++y) {
      const uint8_t *flags = volume->point_flags + (z * volume->dims[1] + y) * volume->dims[0];
      for (int64_t x = shift[0]; x < shift[0] + image->dims[0]; ++x, ++phase)
        if (flags[x] & ISOSLAB_POINT_HIDDEN)
          *phase = VOXEL_UNCOUNTED;
    }
}

isoslab_status isoslab_paths_find_phases(pore_paths *job) {
  isoslab_volume volume = job->volume;
  isoslab_preparation fitted = isoslab_preparation_defaults();
  if (volume.preparation) {
    ISOSLAB_TRY(isoslab_note_call(&job->calls,
                                  isoslab_fit_preparation(job->calls.context, &volume, &fitted)));
    volume.preparation = &fitted;
  }
  const int64_t depth = job->image.dims[2];
  const int64_t thickness =
      (int64_t)(job->field_size / (job->slice_voxels * isoslab_type_size(job->image.type)));
  for (int64_t first = 0; first < depth; first += thickness) {
    const int64_t count = (int64_t)isoslab_min(thickness, depth - first);
    phase_slab slab;
    ISOSLAB_TRY(fetch(job, &volume, first, count, &slab));
    isoslab_parallel_for(job->team, count * job->slice_voxels, GRAIN, sort_voxels, &slab);
  }
  if (volume.point_flags)
    hide_flagged(job);
  return ISOSLAB_OK;
}

/* The part of a slice that a selection can mark: `count` voxels, `stride` apart. */
typedef struct marked_run {
  uint64_t count, stride;
} marked_run;

static marked_run run_of(const paths_selection *selection, int64_t slice) {
  const pore_paths *job = selection->job;
  switch (selection->face_axis) {
  case 0: return (marked_run){job->image.dims[1], job->image.dims[0]};
  case 1: return (marked_run){job->image.dims[0], 1};
  case 2: return (marked_run){slice == 0 ? job->slice_voxels : 0, 1};
  default: return (marked_run){job->slice_voxels, 1};
  }
}

typedef struct marked_slab {
  const paths_selection *selection;
  int64_t first_slice;
  uint8_t *marks;
} marked_slab;

static void mark_slices(void *user, uint64_t begin, uint64_t end) {
  const marked_slab *slab = user;
  const pore_paths *job = slab->selection->job;
  const uint8_t phase = slab->selection->phase;
  for (uint64_t i = begin; i < end; ++i) {
    const int64_t slice = slab->first_slice + (int64_t)i;
    const marked_run run = run_of(slab->selection, slice);
    const uint8_t *phases = job->phases + slice * job->slice_voxels;
    uint8_t *marks = memset(slab->marks + i * job->slice_voxels, 0, job->slice_voxels);
    if (run.stride == 1) /* so that this loop is vectorised */
      for (uint64_t at = 0; at < run.count; ++at)
        marks[at] = phases[at] == phase;
    else
      for (uint64_t at = 0; at < run.count * run.stride; at += run.stride)
        marks[at] = phases[at] == phase;
  }
}

static isoslab_status read_selection(void *user, int64_t first_slice, int64_t slice_count,
                                     void *samples) {
  marked_slab slab = {user, first_slice, samples};
  const pore_paths *job = slab.selection->job;
  isoslab_parallel_for(job->team, slice_count, isoslab_divide_up(GRAIN, job->slice_voxels),
                       mark_slices, &slab);
  return ISOSLAB_OK;
}

isoslab_volume isoslab_paths_select(paths_selection *selection) {
  isoslab_volume volume = selection->job->image;
  memset(volume.start, 0, sizeof volume.start);
  volume.type = ISOSLAB_UINT8;
  volume.read = read_selection;
  volume.read_user = selection;
  return volume;
}

bool isoslab_paths_selects_any(const paths_selection *selection) {
  const pore_paths *job = selection->job;
  for (int64_t slice = 0; slice < job->image.dims[2]; ++slice) {
    const marked_run run = run_of(selection, slice);
    for (uint64_t i = 0; i < run.count; ++i)
      if (job->phases[slice * job->slice_voxels + i * run.stride] == selection->phase)
        return true;
  }
  return false;
}

typedef struct phase_count {
  const uint8_t *phases;
  uint8_t phase;
  atomic_uint_least64_t count;
} phase_count;

static void count_range(void *user, uint64_t begin, uint64_t end) {
  phase_count *task = user;
  const uint8_t *phases = task->phases, phase = task->phase;
  uint32_t count = 0;
  for (uint64_t i = begin; i < end; ++i)
    count += phases[i] == phase;
  task->count += count;
}

uint64_t isoslab_paths_count(const pore_paths *job, uint8_t phase) {
  phase_count task = {job->phases, phase, 0};
  isoslab_parallel_for(job->team, job->voxel_count, GRAIN, count_range, &task);
  return task.count;
}
