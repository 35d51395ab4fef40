/* The eikonal solver's state, and what each kind of device does with it. */
#ifndef ISOSLAB_DISTANCE_EIKONAL_H
#define ISOSLAB_DISTANCE_EIKONAL_H

#include "distance/distance_job.h"

enum { ISOSLAB_BELOW, ISOSLAB_ABOVE };

typedef struct isoslab_solver {
  isoslab_distance_job *job;
  isoslab_box box;     /* this rank's slices */
  uint32_t *ghosts[2]; /* the other ranks' nearest slices as last received, or NULL */
  uint32_t phase;      /* the position in the cycle of eight directions */
  bool is_dirty;       /* some node may still fall */
} isoslab_solver;

typedef struct isoslab_sweeper {
  /* May be NULL. Sets up the first sweep, which must visit all nodes. */
  isoslab_status (*start)(isoslab_solver *solver);
  /* Sweeps at least once, and updates is_dirty. */
  isoslab_status (*relax)(isoslab_solver *solver);
  /* May be NULL. Brings the host's first and last slices up to date. */
  isoslab_status (*fetch_faces)(isoslab_solver *solver);
  /* May be NULL. Some ghost nodes at one end have fallen. This marks the tiles beside them as
   * dirty; each has its byte set in `news`. */
  void (*wake)(isoslab_solver *solver, int end, const uint8_t *news);
  /* Leaves the results in the field. */
  void (*finish)(isoslab_solver *solver);
} isoslab_sweeper;

extern const isoslab_sweeper isoslab_reference_sweeper, isoslab_cpu_sweeper, isoslab_queue_sweeper,
    isoslab_resident_sweeper, isoslab_in_place_sweeper, isoslab_slab_sweeper;

isoslab_box isoslab_sweep_box(const isoslab_distance_job *job, int64_t slice_count);
/* Counts a sweep and returns the axes that it runs down, as bits. */
uint32_t isoslab_begin_sweep(isoslab_solver *solver);
/* Lets the next sweeps lead away from one end. */
void isoslab_sweep_from(isoslab_solver *solver, int end);
isoslab_status isoslab_sweep_progress(const isoslab_solver *solver);
void isoslab_finish_on_host(isoslab_solver *solver);

static inline uint64_t isoslab_layer_tiles(const isoslab_box *box) {
  return (uint64_t)box->tiles[0] * (uint64_t)box->tiles[1];
}

/* On a diagonal plane, a tile's indices add up to `sum`. This is the range of one index, which
 * is below `count`, if the others can add up to at most `slack`. */
typedef struct isoslab_index_range {
  int32_t first, count;
} isoslab_index_range;

static inline isoslab_index_range isoslab_diagonal_range(int32_t sum, int32_t count,
                                                         int32_t slack) {
  int32_t first = sum > slack ? sum - slack : 0;
  return (isoslab_index_range){first, (sum < count ? sum + 1 : count) - first};
}

void isoslab_state_cpu_eikonal_needs(const isoslab_distance_job *job, isoslab_needs *needs);
void isoslab_state_queue_eikonal_needs(const isoslab_distance_job *job, isoslab_needs *needs);
void isoslab_state_gpu_eikonal_needs(const isoslab_distance_job *job, isoslab_plan plan,
                                     isoslab_needs *needs);

#endif
