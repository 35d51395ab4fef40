/* Averages values on cells onto points, so that they can be contoured, also across the blocks of a
 * dataset, the levels of an adaptive mesh and MPI ranks. */
#ifndef ISOSLAB_AVERAGE_H
#define ISOSLAB_AVERAGE_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isoslab_cell_block {
  size_t struct_size;
  /* One of these two, whose `samples` have a tuple for each cell. Only their samples, cell_flags,
   * geometry and connectivity are read. A volume may be flat, and cells may have any type. */
  const isoslab_volume *volume;
  const isoslab_unstructured *grid;
  /* Of a grid's cells: 3 for solids, 2 for surfaces. Only blocks of one dimension are joined. */
  int dimension;
  void *averages; /* gets one value of the samples' type for each point */
} isoslab_cell_block;

static inline isoslab_cell_block isoslab_cell_block_defaults(void) {
  isoslab_cell_block block;
  memset(&block, 0, sizeof block);
  block.struct_size = sizeof block;
  block.dimension = 3;
  return block;
}

/* The faces where coarse images meet finer ones. */
typedef struct isoslab_seams isoslab_seams;

/* Gives each point the mean of the cells around it that are not hidden or refined. If there are
 * none, a volume takes the refined ones, for the sake of normals. Failing that, the mean is 0.
 * Means are summed as integers, so they have the same bytes on every device, and however the cells
 * are ordered or divided among blocks and ranks. Integers are rounded to the nearest.
 *
 * Points of different blocks that coincide get the mean of all their cells. Where an image meets a
 * finer one, the points that only the finer has are interpolated on the coarse face, as suits the
 * contour's `method`.
 *
 * `ranks` and `seams` may be NULL. All ranks make the call at once, also those without blocks, and
 * use `minimum` and `exchange`. *seams is NULL if there are none, and after a failure. */
ISOSLAB_API isoslab_status isoslab_average_cells(isoslab_context *context,
                                                 const isoslab_cell_block *blocks,
                                                 size_t block_count, isoslab_method method,
                                                 const isoslab_ranks *ranks, isoslab_seams **seams);

/* A fine surface bends within a coarse face, where the coarse surface is straight. This moves those
 * points of a block's contour onto the coarse surface, and returns how many it has moved. `points`
 * has x, y and z for each, as ISOSLAB_FLOAT32 or ISOSLAB_FLOAT64. `seams` may be NULL. */
ISOSLAB_API uint64_t isoslab_close_seams(const isoslab_seams *seams, size_t block,
                                         const double *isovalues, size_t isovalue_count,
                                         void *points, isoslab_type point_type,
                                         uint64_t point_count);

/* Accepts NULL. */
ISOSLAB_API void isoslab_seams_destroy(isoslab_seams *seams);

#ifdef __cplusplus
}
#endif

#endif
