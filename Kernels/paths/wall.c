/* The distribution of the pore voxels' distances to the solid. */
#include "paths/pore_paths.h"

#include <math.h>

/* Moves the pore voxels' distances to the front of the field, and returns their number. */
static uint64_t keep_pores(const pore_paths *job) {
  const uint8_t *phases = job->phases;
  float *field = job->field;
  uint64_t count = 0;
  for (uint64_t i = 0; i < job->voxel_count; ++i) {
    field[count] = field[i];
    count += phases[i] == VOXEL_PORE;
  }
  return count;
}

enum { SHARE_COUNT = 3, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };
_Static_assert(sizeof(uint64_t[SHARE_COUNT][DIGITS]) <= PATHS_SCRATCH_BYTES, "it is budgeted");

/* Positive floats sort as their bits do, so each pass settles the next digit of each percentile. */
static void find_percentiles(const float *distances, uint64_t count, isoslab_paths *paths) {
  static const uint64_t percents[SHARE_COUNT] = {10, 50, 90};
  double *const results[SHARE_COUNT] = {&paths->wall_percentile_10, &paths->wall_median,
                                        &paths->wall_percentile_90};
  uint64_t wanted[SHARE_COUNT];
  uint32_t prefixes[SHARE_COUNT] = {0};
  for (int share = 0; share < SHARE_COUNT; ++share)
    wanted[share] = isoslab_divide_up(count * percents[share], 100);
  for (int shift = 2 * DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
    uint64_t counts[SHARE_COUNT][DIGITS] = {{0}};
    for (uint64_t i = 0; i < count; ++i) {
      uint32_t bits;
      memcpy(&bits, distances + i, sizeof bits);
      bits >>= shift;
      for (int share = 0; share < SHARE_COUNT; ++share)
        counts[share][bits % DIGITS] += bits / DIGITS == prefixes[share];
    }
    for (int share = 0; share < SHARE_COUNT; ++share) {
      uint32_t digit = 0;
      while (wanted[share] > counts[share][digit])
        wanted[share] -= counts[share][digit++];
      prefixes[share] = prefixes[share] * DIGITS + digit;
    }
  }
  for (int share = 0; share < SHARE_COUNT; ++share) {
    float distance;
    memcpy(&distance, &prefixes[share], sizeof distance);
    *results[share] = distance;
  }
}

double isoslab_finest_spacing(const isoslab_volume *image) {
  double finest = INFINITY;
  for (int axis = 0; axis < 3; ++axis)
    if (image->dims[axis] > 1)
      finest = fmin(finest, fabs(image->spacing[axis]));
  return isinf(finest) ? 1 : finest;
}

static isoslab_status summarise(pore_paths *job, const float *distances, uint64_t count,
                                isoslab_paths *paths) {
  double sum = 0;
  float largest = 0;
  for (uint64_t i = 0; i < count; ++i) {
    sum += distances[i];
    largest = distances[i] > largest ? distances[i] : largest;
  }
  if (!isfinite(largest))
    return ISOSLAB_FAIL(&job->calls.fault, ISOSLAB_ERROR_LIMIT,
                        "the distances exceed float32's range");
  paths->wall_mean = sum / (double)count;
  paths->wall_maximum = largest;
  find_percentiles(distances, count, paths);

  /* Many distances are whole numbers of voxels, and rounding must not drop those a bin lower. */
  const double step = isoslab_finest_spacing(&job->image), nudge = 1 + 0x1p-22;
  paths->wall_bin_width = step * (floor(largest / step / (ISOSLAB_WALL_BINS - 1)) + 1);
  const double scale = nudge / paths->wall_bin_width;
  paths->wall_bin_count = (size_t)(largest * scale) + 1;
  for (uint64_t i = 0; i < count; ++i)
    ++paths->wall_bin_voxels[(int)(distances[i] * scale)];
  return ISOSLAB_OK;
}

isoslab_status isoslab_paths_transform(pore_paths *job) {
  paths_selection selection = {job, VOXEL_SOLID, -1};
  const isoslab_volume marks = isoslab_paths_select(&selection);
  isoslab_distance_options options = isoslab_distance_defaults();
  options.source = ISOSLAB_FROM_NODES;
  options.exact = 1;
  return isoslab_note_call(&job->calls,
                           isoslab_distance(job->calls.context, &marks, &options, job->field));
}

isoslab_status isoslab_paths_measure_wall(pore_paths *job, isoslab_paths *paths) {
  paths->wall_mean = paths->wall_percentile_10 = paths->wall_median = paths->wall_percentile_90 =
      paths->wall_maximum = paths->wall_bin_width = NAN;
  paths_selection solid = {job, VOXEL_SOLID, -1}, pores = {job, VOXEL_PORE, -1};
  if (!isoslab_paths_selects_any(&solid) || !isoslab_paths_selects_any(&pores))
    return ISOSLAB_OK;
  ISOSLAB_TRY(isoslab_paths_transform(job));
  return summarise(job, job->field, keep_pores(job), paths);
}
