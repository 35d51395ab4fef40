/* The radii that are tried, and the way between lengths and levels. */
#include "thickness/thickness_job.h"

#include <math.h>

/* In voxels. Squares are scaled to integers below 2^48, whose roots a double tells apart. */
#define LARGEST_RADIUS 0x1p23
#define LARGEST_SCALED_RADIUS 0x1p24
enum { GRAIN = 1 << 16 };

typedef struct distance_search {
  const pore_paths *scan;
  atomic_uint largest; /* the bits of a float that is not negative, which sort as it does */
} distance_search;

static void search_range(void *user, uint64_t begin, uint64_t end) {
  distance_search *search = user;
  const uint8_t *phases = search->scan->phases;
  const uint32_t *distances = (const uint32_t *)search->scan->field;
  int32_t largest = 0;
  for (uint64_t i = begin; i < end; ++i) {
    const int32_t bits = (int32_t)distances[i] & -(int32_t)(phases[i] == VOXEL_PORE);
    largest = bits > largest ? bits : largest;
  }
  unsigned old = atomic_load(&search->largest);
  while ((unsigned)largest > old &&
         !atomic_compare_exchange_weak(&search->largest, &old, (unsigned)largest)) {
  }
}

/* In voxels. */
static double radius_of(const thickness_job *job, uint32_t level, double largest) {
  enum { EVEN = (ISOSLAB_MAX_RADII + 1) / 2 };
  const double step = job->options.radius_step, middle = 1 + (EVEN - 1) * step;
  if (level <= EVEN || 1 + ISOSLAB_MAX_RADII * step > largest)
    return 1 + (level - 1) * step;
  return middle +
         step * floor((largest - middle) / step * (level - EVEN) / (ISOSLAB_MAX_RADII - EVEN));
}

isoslab_status isoslab_choose_levels(thickness_job *job) {
  pore_paths *scan = job->scan;
  distance_search search = {scan, 0};
  isoslab_parallel_for(scan->team, scan->voxel_count, GRAIN, search_range, &search);
  const float farthest = isoslab_float_from_bits(search.largest);
  const double unit = isoslab_finest_spacing(&scan->image), largest = farthest / unit;
  if (!(largest <= LARGEST_RADIUS))
    return ISOSLAB_FAIL(&scan->calls.fault, ISOSLAB_ERROR_LIMIT,
                        "a pore has a radius of %g voxels; the limit is 2^23", largest);
  double scale = 1024;
  while (scale * (largest + ISOSLAB_MAX_SPACING_RATIO) > LARGEST_SCALED_RADIUS)
    scale /= 2;
  for (int axis = 0; axis < 3; ++axis) {
    const double step = scan->image.dims[axis] > 1 ? scan->image.spacing[axis] / unit : 1;
    job->ball.weights[axis] = llround(step * scale * step * scale);
  }
  for (uint32_t level = 1; level <= ISOSLAB_MAX_RADII; ++level) {
    const double radius = radius_of(job, level, largest);
    if ((float)radius * (float)unit > farthest)
      break;
    job->radii[level] = radius * unit;
    job->distances[level] = (float)radius * (float)unit;
    job->limits[level] = llround(radius * scale * radius * scale);
    job->level_count = level;
  }
  job->distances[job->level_count + 1] = INFINITY;
  return ISOSLAB_OK;
}

/* The voxels of a word: the index of the first, and their number. */
static uint64_t first_voxel(const thickness_job *job, uint64_t word, uint32_t *count) {
  const isoslab_word_place place = isoslab_place_of_word(&job->ball, (uint32_t)word);
  *count = (uint32_t)isoslab_min(job->ball.dims[0] - place.x, 32);
  return place.node - 1;
}

void isoslab_find_levels(void *user, void *levels, uint64_t begin, uint64_t end) {
  const thickness_job *job = user;
  const float *bounds = job->distances;
  for (uint64_t word = begin; word < end; ++word) {
    uint32_t count;
    const uint64_t first = first_voxel(job, word, &count);
    const uint32_t *field = (const uint32_t *)job->scan->field + first;
    const uint8_t *phases = job->scan->phases + first;
    /* Positive floats sort as their bits do. Few levels are passed, all voxels at once. */
    int32_t distances[32] = {0}, passed[32] = {0}, largest = 0;
    for (uint32_t i = 0; i < count; ++i) {
      distances[i] = (int32_t)field[i] & -(int32_t)(phases[i] == VOXEL_PORE);
      largest = distances[i] > largest ? distances[i] : largest;
    }
    for (int32_t level = 1, bound;
         (bound = (int32_t)isoslab_bits_of_float(bounds[level])) <= largest; ++level)
      for (uint32_t i = 0; i < 32; ++i)
        passed[i] += distances[i] >= bound;
    uint8_t *bytes = (uint8_t *)levels + 32 * (word - begin);
    for (uint32_t i = 0; i < 32; ++i)
      bytes[i] = (uint8_t)passed[i];
  }
}

void isoslab_store_thickness(const thickness_job *job, const uint8_t *levels, uint64_t begin,
                             uint64_t end) {
  for (uint64_t word = begin; word < end; ++word, levels += 32) {
    uint32_t count;
    const uint64_t first = first_voxel(job, word, &count);
    for (uint32_t i = 0; i < count; ++i)
      job->options.thickness[first + i] = (float)job->radii[levels[i]];
  }
}
