#include "paths/front.h"

#include "distance/update.h"
#include "runtime/loops.h"

#include <math.h>

/* A step along the coarsest axis spans this many buckets. */
enum { BUCKETS_PER_STEP = 4 };
enum { STEP_VOXELS = 1 << 19, BATCH = 64, LANES = 16, MOST_UPDATES = 6 * BATCH + LANES };
_Static_assert(BUCKETS_PER_STEP + 2 < FRONT_BUCKETS, "the buckets are a ring");

static uint64_t padded_slice(const pore_paths *job) {
  return (uint64_t)((job->image.dims[0] + 1) * (job->image.dims[1] + 1));
}

static uint64_t times_size(const pore_paths *job) {
  return isoslab_round_up(padded_slice(job) * (uint64_t)(job->image.dims[2] + 2) * sizeof(float),
                          64);
}

/* This is several times what the front in a rock takes. */
static uint64_t chunk_count(const pore_paths *job) {
  const int64_t *dims = job->image.dims;
  const uint64_t face = job->voxel_count / isoslab_min(isoslab_min(dims[0], dims[1]), dims[2]);
  return isoslab_min(6 * face, job->voxel_count / 4) / FRONT_CHUNK + FRONT_BUCKETS;
}

uint64_t isoslab_front_size(const pore_paths *job) {
  return times_size(job) / sizeof(float) > UINT32_MAX
             ? 0
             : times_size(job) + chunk_count(job) * sizeof(front_chunk);
}

pore_front isoslab_front_in(void *memory, const pore_paths *job, int axis) {
  const isoslab_volume *image = &job->image;
  pore_front front = {job,
                      axis,
                      memory,
                      {1, image->dims[0] + 1, (int64_t)padded_slice(job)},
                      .fresh = (front_chunk *)((char *)memory + times_size(job))};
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
  front_chunk **bucket = &front->buckets[isoslab_max(due, front->bucket) % FRONT_BUCKETS];
  front_chunk *chunk =
      *bucket && (*bucket)->count < FRONT_CHUNK ? *bucket : add_chunk(front, bucket);
  if (chunk)
    chunk->entries[chunk->count++] = (struct front_entry){voxel, time};
}

static void start(pore_front *front) {
  const int64_t *dims = front->job->image.dims, *strides = front->strides;
  const float wall = isoslab_float_from_bits(ISOSLAB_WALL), seed = -0.0F;
  const uint8_t *phases = front->job->phases;
  for (int64_t z = -1; z <= dims[2]; ++z)
    for (int64_t y = 0; y <= dims[1]; ++y) {
      const int64_t first = (z + 1) * strides[2] + y * strides[1];
      const int64_t length = z >= 0 && z < dims[2] && y < dims[1] ? dims[0] : 0;
      const int64_t seeded = front->axis == 0 ? 1 : (front->axis == 1 ? y : z) == 0 ? length : 0;
      float *row = front->times + first;
      for (int64_t x = 0; x < length; ++x)
        row[x] = phases[x] == VOXEL_PORE ? INFINITY : wall;
      for (int64_t x = length; x < strides[1]; ++x)
        row[x] = wall;
      for (int64_t x = 0; x < seeded; ++x)
        if (row[x] > 0)
          push(front, (uint32_t)(first + x), row[x] = seed);
      phases += length;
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
  float *times = front->times, nearer[3][MOST_UPDATES], solved[MOST_UPDATES];
  int32_t corrections[MOST_UPDATES];
  const int64_t row = front->strides[1], slice = front->strides[2];
  const float cx = front->rates[0], cy = front->rates[1], cz = front->rates[2];
  for (uint32_t i = 0; i < count; ++i) {
    const float *at = times + voxels[i];
    nearer[0][i] = isoslab_nearer(at[-1], at[1]);
    nearer[1][i] = isoslab_nearer(at[-row], at[row]);
    nearer[2][i] = isoslab_nearer(at[-slice], at[slice]);
  }
  const uint32_t padded = (count + LANES - 1) / LANES * LANES;
  for (uint32_t i = count; i < padded; ++i)
    nearer[0][i] = nearer[1][i] = nearer[2][i] = 0;
  for (uint32_t i = 0; i < padded; ++i) {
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

/* Empties the present bucket's latest chunk. */
ISOSLAB_INLINE void take_chunk(pore_front *front, uint64_t begin, uint32_t unused) {
  (void)begin, (void)unused;
  front_chunk **bucket = &front->buckets[front->bucket % FRONT_BUCKETS], *chunk = *bucket;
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

static isoslab_range_fn chunk_loop(isoslab_simd simd);
ISOSLAB_DEFINE_LOOP(chunk_loop, take_chunk, take_chunk)

void isoslab_advance_front(pore_front *front) {
  if (!front->is_started)
    start(front);
  const isoslab_range_fn take = chunk_loop(isoslab_simd_level());
  const uint64_t goal = front->taken_count + STEP_VOXELS;
  for (int empty_count = 0; !front->is_over && front->taken_count < goal;) {
    if (front->buckets[front->bucket % FRONT_BUCKETS]) {
      take(front, 0, 0);
      empty_count = 0;
    } else {
      ++front->bucket;
      front->is_over = ++empty_count == FRONT_BUCKETS;
    }
  }
}
