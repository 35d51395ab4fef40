/* A front that crosses the pores at unit speed, followed voxel by voxel on one thread.
 *
 * It gives the times of isoslab_distance(), since the update has only one fixed point. But it never
 * visits the solid, and it takes the pores nearly in the order of their times, as in delta-stepping
 * (Meyer and Sanders, 2003), so that few are corrected afterwards.
 *
 * A whole front does not fit the cache. So the image is cut into strips, and one strip after
 * another is taken through a window of several steps, until none has anything left in that window.
 */
#ifndef ISOSLAB_PATHS_FRONT_H
#define ISOSLAB_PATHS_FRONT_H

#include "paths/pore_paths.h"

enum { FRONT_STRIPS = 64, FRONT_BUCKETS = 32, FRONT_CHUNK = 254 };

/* Voxels whose times have fallen, and whose neighbours have yet to hear of it. */
typedef struct front_chunk {
  struct front_chunk *next;
  uint64_t count;
  struct front_entry {
    uint32_t voxel;
    float time; /* the entry is stale if the voxel's has fallen again */
  } entries[FRONT_CHUNK];
} front_chunk;

typedef struct pore_front {
  const pore_paths *job;
  int axis;
  /* In units of the finest spacing, with the marks of distance/update.h. Walls part the rows and
   * the slices, and lie all around. The slowest axis is not the front's, so that all strips meet
   * it. */
  float *times;
  int64_t strides[3];
  uint32_t strip_shift; /* from a voxel's index to its strip */
  float rates[3], buckets_per_time;

  front_chunk *buckets[FRONT_STRIPS][FRONT_BUCKETS], *spare, *fresh, *end;
  uint64_t window; /* its first bucket, counted from time 0 */
  uint64_t taken_count;
  bool is_started, is_over;
  bool has_overflowed; /* it is over too, and the times mean nothing */
} pore_front;

/* The bytes that a front needs; 0 if the image is too large for one. */
uint64_t isoslab_front_size(const pore_paths *job);
/* The front leaves the first face across the axis. */
pore_front isoslab_front_in(void *memory, const pore_paths *job, int axis);
/* The time of the image's first voxel. */
static inline float *isoslab_first_time(const pore_front *front) {
  return front->times + front->strides[front->axis == 2 ? 1 : 2];
}
/* Takes the front some way further, which is a few hundredths of a second of work. */
void isoslab_advance_front(pore_front *front);

#endif
