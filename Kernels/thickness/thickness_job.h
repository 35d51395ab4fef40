/* One call of isoslab_measure_pore_sizes(). Levels are as in balls.h, and count from 1. */
#ifndef ISOSLAB_THICKNESS_JOB_H
#define ISOSLAB_THICKNESS_JOB_H

#include "isoslab_pores.h"
#include "paths/pore_paths.h"
#include "runtime/planner.h"
#include "thickness/balls.h"

enum { LEVEL_SLOTS = ISOSLAB_MAX_RADII + 2 };

/* Host blocks, and GPU buffers. The host's parents take the place of the distances. */
enum { THICKNESS_LEVELS, THICKNESS_IMAGE, THICKNESS_PLANES, THICKNESS_COUNTS, THICKNESS_PARENTS };

typedef struct thickness_job {
  pore_paths *scan;
  isoslab_pore_size_options options;
  isoslab_pore_sizes *sizes;

  isoslab_ball_round ball; /* what all levels have in common */
  uint32_t level_count;
  double radii[LEVEL_SLOTS];    /* in the units of the spacing; that of level 0 is 0 */
  float distances[LEVEL_SLOTS]; /* the same, rounded as the distances are; then infinity */
  int64_t limits[LEVEL_SLOTS];

  /* The voxels that each level's balls fill first, and whether its centres reach the outlet. */
  uint64_t counts[LEVEL_SLOTS][ISOSLAB_LEVEL_COUNTS];

  isoslab_provision provision;
} thickness_job;

static inline uint64_t isoslab_padded_voxels(const thickness_job *job) {
  return 32 * (uint64_t)job->ball.word_count;
}

static inline void *isoslab_thickness_block(const thickness_job *job, int index) {
  return job->provision.blocks[0][index]->data;
}

/* Each `user` below is the job. */

/* ---- levels.c ---- */

/* Chooses the radii, from the distances in the scan's field. */
isoslab_status isoslab_choose_levels(thickness_job *job);
/* Stores the levels of words [begin, end), 32 for each. `levels` points at those of word `begin`.
 */
void isoslab_find_levels(void *user, void *levels, uint64_t begin, uint64_t end);
/* Turns levels into radii in the caller's image. `levels` points at those of word `begin`. */
void isoslab_store_thickness(const thickness_job *job, const uint8_t *levels, uint64_t begin,
                             uint64_t end);

/* ---- openings.c ---- */

/* A call of its own, which fills in the counts and the caller's image. */
isoslab_status isoslab_open_pores(isoslab_context *context, void *user);

/* ---- reference.c ---- */

/* Takes the levels in their block, and leaves the thickness in the image's. */
isoslab_status isoslab_open_plainly(thickness_job *job, isoslab_worker *worker);

#endif
