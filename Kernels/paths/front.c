#include "paths/front.h"

#include "distance/update.h"
#include "runtime/loops.h"

#include <math.h>

/* A step along the coarsest axis spans this many buckets, and a window that many. */
enum { BUCKETS_PER_STEP = 4, WINDOW = 16 };
/* A strip has at least this many slices. */
enum { STRIP_SLICES = 24 };
enum { STEP_VOXELS = 1 << 19, BATCH = 64, LANES = 16, MOST_UPDATES = 6 * BATCH + LANES };
_Static_assert(WINDOW + BUCKETS_PER_STEP + 2 < FRONT_BUCKETS, "the buckets are a ring");

/* This serves either of y and z as the slowest axis. */
static uint64_t times_size(const pore_paths *job) {
  const int64_t *dims = job->image.dims;
  const uint64_t rows = isoslab_max((dims[1] + 1) * (dims[2] + 2), (dims[2] + 1) * (dims[1] + 2));
  return isoslab_round_up(rows * (uint64_t)(dims[0] + 1) * sizeof(float), 64);
}

/* This is several times what the front in a rock takes. */
static uint64_t chunk_count(const pore_paths *job) {
  const int64_t *dims = job->image.dims;
  const uint64_t face = job->voxel_count / isoslab_min(isoslab_min(dims[0], dims[1]), dims[2]);
  const uint64_t strips =
      isoslab_min(isoslab_max(dims[1], dims[2]) / STRIP_SLICES + 1, FRONT_STRIPS);
  return isoslab_min(6 * face, job->voxel_count / 4) / FRONT_CHUNK + strips * FRONT_BUCKETS;
}

uint64_t isoslab_front_size(const pore_paths *job) {
  return times_size(job) / sizeof(float) > INT32_MAX
             ? 0
             : times_size(job) + chunk_count(job) * sizeof(front_chunk);
}

pore_front isoslab_front_in(void *memory, const pore_paths *job, int axis) {
  const isoslab_volume *image = &job->image;
  const int middle = axis == 2 ? 2 : 1, slow = 3 - middle;
  pore_front front = {job, axis, memory,
                      .fresh = (front_chunk *)((char *)memory + times_size(job))};
  front.strides[0] = 1;
  front.strides[middle] = image->dims[0] + 1;
  front.strides[slow] = front.strides[middle] * (image->dims[middle] + 1);
  const uint64_t strip = isoslab_max(STRIP_SLICES * front.strides[slow],
                                     times_size(job) / sizeof(float) / FRONT_STRIPS);
  front.strip_shift = (uint32_t)isoslab_min(isoslab_highest_bit(strip) + 1, 31);
  front.end = front.fresh + chunk_count(job);
  front.buckets_per_time = BUCKETS_PER_STEP;
  for (int a = 0; a < 3; ++a) {
    front.rates[a] =
        image->dims[a] > 1 ? (float)(isoslab_finest_spacing(image) / fabs(image->spacing[a])) : 1;
    front.buckets_per_time = fminf(front.buckets_per_time, BUCKETS_PER_STEP * front.rates[a]);
  }
  return front;
}

static front_chunk *add_chunk(pore_front *front, front_chunk **bucket) {
  front_chunk *chunk = front->spare;
  if (chunk)
    front->spare = chunk->next;
  else if (front->fresh < front->end)
    chunk = front->fresh++;
  else {
    front->is_over = front->has_overflowed = true;
    return NULL;
  }
  chunk->next = *bucket;
  chunk->count = 0;
  return *bucket = chunk;
}

ISOSLAB_INLINE void push(pore_front *front, uint32_t voxel, float time) {
  const uint64_t due = (uint64_t)(int64_t)(time * front->buckets_per_time);
  front_chunk **bucket =
      &front->buckets[voxel >> front->strip_shift][isoslab_max(due, front->window) % FRONT_BUCKETS];
  front_chunk *chunk =
      *bucket && (*bucket)->count < FRONT_CHUNK ? *bucket : add_chunk(front, bucket);
  if (chunk)
    chunk->entries[chunk->count++] = (struct front_entry){voxel, time};
}

static void start(pore_front *front) {
  const int64_t *dims = front->job->image.dims, *strides = front->strides;
  const float wall = isoslab_float_from_bits(ISOSLAB_WALL), seed = -0.0F;
  const int middle = front->axis == 2 ? 2 : 1, slow = 3 - middle;
  int64_t at[3];
  for (at[slow] = -1; at[slow] <= dims[slow]; ++at[slow])
    for (at[middle] = 0; at[middle] <= dims[middle]; ++at[middle]) {
      const bool is_row = at[slow] >= 0 && at[1] < dims[1] && at[2] < dims[2];
      const int64_t length = is_row ? dims[0] : 0;
      const int64_t seeded = front->axis == 0 ? 1 : at[middle] == 0 ? length : 0;
      const uint8_t *phases = front->job->phases + (at[2] * dims[1] + at[1]) * length;
      float *row = isoslab_first_time(front) + at[1] * strides[1] + at[2] * strides[2];
      for (int64_t x = 0; x < length; ++x)
        row[x] = phases[x] == VOXEL_PORE ? INFINITY : wall;
      for (int64_t x = length; x <= dims[0]; ++x)
        row[x] = wall;
      for (int64_t x = 0; x < seeded; ++x)
        if (row[x] > 0)
          push(front, (uint32_t)(row + x - front->times), row[x] = seed);
    }
  front->is_started = true;
}

/* Lists the neighbours that may fall because of these entries. Fixed ones are negative. */
ISOSLAB_INLINE uint32_t list_neighbours(const pore_front *front, const struct front_entry *entries,
                                        uint32_t count, uint32_t *voxels) {
  const float *times = front->times;
  const uint32_t row = (uint32_t)front->strides[1], slice = (uint32_t)front->strides[2];
  const uint32_t steps[6] = {-1U, 1, -row, row, -slice, slice};
  uint32_t listed = 0;
  for (uint32_t i = 0; i < count; ++i) {
    ISOSLAB_UNROLL
    for (int side = 0; side < 6; ++side) {
      const uint32_t next = entries[i].voxel + steps[side];
      voxels[listed] = next;
      listed += times[next] > entries[i].time;
    }
  }
  return listed;
}

/* Loading, solving and storing are loops of their own, so that the loads overlap and the solving is
 * vectorised. */
ISOSLAB_INLINE void update(pore_front *front, const uint32_t *voxels, uint32_t count) {
  float *times = front->times, around[6][MOST_UPDATES], nearer[3][MOST_UPDATES],
        solved[MOST_UPDATES];
  int32_t corrections[MOST_UPDATES];
  const int64_t row = front->strides[1], slice = front->strides[2];
  const float cx = front->rates[0], cy = front->rates[1], cz = front->rates[2];
  for (uint32_t i = 0; i < count; ++i) {
    const float *at = times + voxels[i];
    around[0][i] = at[-1];
    around[1][i] = at[1];
    around[2][i] = at[-row];
    around[3][i] = at[row];
    around[4][i] = at[-slice];
    around[5][i] = at[slice];
  }
  const uint32_t padded = (count + LANES - 1) / LANES * LANES;
  for (int side = 0; side < 6; ++side)
    memset(&around[side][count], 0, LANES * sizeof(float));
  for (uint32_t i = 0; i < padded; ++i) {
    ISOSLAB_UNROLL
    for (size_t axis = 0; axis < 3; ++axis)
      nearer[axis][i] = isoslab_nearer(around[2 * axis][i], around[2 * axis + 1][i]);
    const isoslab_stencil s = {nearer[0][i], nearer[1][i], nearer[2][i], cx, cy, cz};
    const float guess = isoslab_guess_time(s);
    solved[i] = isoslab_step_float(guess, isoslab_correction(s, guess));
    corrections[i] = isoslab_correction(s, solved[i]);
  }
  struct front_entry fallen[MOST_UPDATES];
  uint32_t fallen_count = 0;
  for (uint32_t i = 0; i < count; ++i) {
    const isoslab_stencil s = {nearer[0][i], nearer[1][i], nearer[2][i], cx, cy, cz};
    const float time = corrections[i] ? isoslab_exact_time(s) : solved[i], old = times[voxels[i]];
    times[voxels[i]] = isoslab_lesser(time, old);
    fallen[fallen_count] = (struct front_entry){voxels[i], time};
    fallen_count += time < old;
  }
  for (uint32_t i = 0; i < fallen_count; ++i)
    push(front, fallen[i].voxel, fallen[i].time);
}

ISOSLAB_INLINE void take_chunk(pore_front *front, front_chunk **bucket) {
  front_chunk *chunk = *bucket;
  const int64_t row = front->strides[1], slice = front->strides[2];
  *bucket = chunk->next;
  uint32_t count = 0, voxels[MOST_UPDATES];
  for (uint64_t i = 0; i < chunk->count; ++i) {
    const struct front_entry entry = chunk->entries[i];
    chunk->entries[count] = entry;
    count += front->times[entry.voxel] >= entry.time;
  }
  for (uint32_t first = 0; first < count; first += BATCH) {
    const uint32_t length = (uint32_t)isoslab_min(count - first, BATCH);
    for (uint32_t i = first + BATCH; i < count && i < first + 2 * BATCH; ++i) {
      const float *at = front->times + chunk->entries[i].voxel;
      __builtin_prefetch(at - slice);
      __builtin_prefetch(at - row);
      __builtin_prefetch(at + row);
      __builtin_prefetch(at + slice);
    }
    update(front, voxels, list_neighbours(front, chunk->entries + first, length, voxels));
  }
  front->taken_count += count;
  chunk->next = front->spare;
  front->spare = chunk;
}

/* Takes strips through the window. */
ISOSLAB_INLINE void take_strips(pore_front *front, uint64_t first, uint32_t count) {
  for (uint64_t strip = first; strip < first + count; ++strip)
    for (uint64_t bucket = front->window; bucket < front->window + WINDOW; ++bucket)
      while (front->buckets[strip][bucket % FRONT_BUCKETS] && !front->is_over)
        take_chunk(front, &front->buckets[strip][bucket % FRONT_BUCKETS]);
}

static isoslab_range_fn strip_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(strip_loop, take_strips, take_strips)

/* The first bucket that any strip has entries in, counted from the window's; FRONT_BUCKETS if none.
 */
static uint64_t first_due(const pore_front *front, uint64_t strip_count) {
  for (uint64_t due = 0; due < FRONT_BUCKETS; ++due)
    for (uint64_t strip = 0; strip < strip_count; ++strip)
      if (front->buckets[strip][(front->window + due) % FRONT_BUCKETS])
        return due;
  return FRONT_BUCKETS;
}

void isoslab_advance_front(pore_front *front) {
  if (!front->is_started)
    start(front);
  const uint64_t strip_count =
      ((times_size(front->job) / sizeof(float) - 1) >> front->strip_shift) + 1;
  const uint64_t goal = front->taken_count + STEP_VOXELS;
  while (!front->is_over && front->taken_count < goal) {
    const uint64_t due = first_due(front, strip_count);
    front->is_over = due == FRONT_BUCKETS;
    front->window += due < WINDOW ? 0 : due;
    strip_loop(isoslab_simd_level())(front, 0, strip_count);
  }
}
