/* One pass over a window, between the simplifier's own files.
 *
 * The window is cut into overlapping boxes, by its points alone. One after another, each is copied
 * into a tile, simplified on the device and copied back. The points that a box's faces have held
 * lie inside a later one. */
#ifndef ISOSLAB_SIMPLIFY_PASS_H
#define ISOSLAB_SIMPLIFY_PASS_H

#include "runtime/planner.h"
#include "runtime/system.h"
#include "simplify/simplify.h"
#include "simplify/tile.h"

/* In places: positions less the origin, and scaled by a power of two. Both ends belong to it. The
 * last lane is for the side of the slab. */
typedef struct isoslab_tile_box {
  float low[4], high[4];
} isoslab_tile_box;

/* So many consecutive triangles, with the box around them and those that the tile takes. */
#define ISOSLAB_BUNDLE_LENGTH 512
typedef struct isoslab_bundle {
  isoslab_tile_box box;
  bool is_input; /* among the current ones: it still equals the input's bundle of this number */
  uint32_t first, count; /* in the tile */
  uint64_t taken[ISOSLAB_BUNDLE_LENGTH / 64];
} isoslab_bundle;

typedef struct isoslab_triangle_list {
  const uint32_t *ids;
  uint32_t count;
  isoslab_bundle *bundles;
} isoslab_triangle_list;

/* 64 consecutive points: those in the box, those that the tile takes, and its id of the first. */
typedef struct isoslab_point_word {
  uint64_t inside, taken;
  uint32_t first;
} isoslab_point_word;

/* So many consecutive points, and what is known of those among them that are within the slab. */
#define ISOSLAB_RUN_LENGTH 1024
typedef struct isoslab_point_run {
  double low[3], high[3];
  uint32_t count, first;
} isoslab_point_run;

typedef struct isoslab_pass {
  isoslab_context *context;
  isoslab_simplification *job;
  isoslab_team *team;
  bool has_slab;
  double scale;
  float rounding;

  isoslab_tile_box *boxes;
  uint32_t box_count, done_count;
  isoslab_triangle_list input, current;
  isoslab_point_run *runs;
  isoslab_point_word *words;

  /* The running tile. On a GPU, `memory` holds only what goes there and what comes back. Between
   * searches for crossings, the host has scratch where the tile's entries start. */
  const isoslab_tile_box *box;
  isoslab_tile tile;
  uint8_t *memory;
  uint32_t *point_ids; /* the mesh's, for each of the tile's */
} isoslab_pass;

ISOSLAB_INLINE double isoslab_coordinate(const isoslab_simplification *job, uint64_t point,
                                         int axis) {
  return job->has_double_points ? ((const double *)job->points)[3 * point + axis]
                                : ((const float *)job->points)[3 * point + axis];
}

/* Floats are only scaled, which is exact. */
ISOSLAB_INLINE float isoslab_to_place(const isoslab_pass *pass, double coordinate, int axis) {
  const isoslab_simplification *job = pass->job;
  return (float)((coordinate - (job->has_double_points ? job->origin[axis] : 0)) * pass->scale);
}

/* -1 below the slab, 1 above it, or 0. */
ISOSLAB_INLINE int isoslab_slab_side(const isoslab_pass *pass, uint64_t point) {
  const isoslab_simplification *job = pass->job;
  if (!pass->has_slab)
    return 0;
  double height = job->axis[0] * isoslab_coordinate(job, point, 0) +
                  job->axis[1] * isoslab_coordinate(job, point, 1) +
                  job->axis[2] * isoslab_coordinate(job, point, 2);
  return (height >= job->high) - (height < job->low);
}

/* ---- boxes.c ---- */

/* A box has at most so many points, but for those that it shares. */
uint32_t isoslab_tile_points(const isoslab_simplification *job);
/* The bytes that isoslab_cut_boxes() needs. The boxes stay at their start. */
uint64_t isoslab_boxes_size(const isoslab_simplification *job);
/* Sets the scale, the rounding, the runs and the boxes. */
void isoslab_cut_boxes(isoslab_pass *pass, void *memory);

/* ---- copies.c ---- */

void isoslab_bound_bundles(isoslab_pass *pass);
/* Finds what the box takes, and sets the tile's counts. */
void isoslab_select_tile(isoslab_pass *pass, const isoslab_tile_box *box);
void isoslab_fill_tile(isoslab_pass *pass);
void isoslab_take_results(isoslab_pass *pass);

/* ---- nesting.c ---- */

/* The bytes of scratch that the next function needs. They are more than 10 for each point. */
uint64_t isoslab_nesting_size(uint64_t point_count);
/* Lists, for each shell that the tile's results have put on the other side of a surface, a changed
 * triangle near it. The list starts the scratch, and is shorter than the points. */
uint32_t isoslab_find_passing_triangles(const isoslab_pass *pass, uint32_t *scratch);

/* ---- rounds.c ---- */

/* Simplifies the filled tile, and leaves its results in pass->memory. `from` and `to` are fractions
 * of the progress. It leaves a failure in worker->fault. */
isoslab_status isoslab_run_tile(isoslab_pass *pass, isoslab_worker *worker, double from, double to);

#endif
