/* A plane's distance at the samples of a structured grid. For all back ends. */
#ifndef ISOSLAB_CONTOUR_DISTANCES_H
#define ISOSLAB_CONTOUR_DISTANCES_H

#include "volume/grid.h"
#include "volume/plane.h"

#if ISOSLAB_HAS_DOUBLE

typedef struct isoslab_grid_plane {
  isoslab_plane plane;
  /* An image's coordinate is shift + scale * (first + the index within the whole volume). */
  double shift[3], scale[3], first[3];
} isoslab_grid_plane;

/* What an index adds to the distance in an image or a rectilinear grid. `coordinates` are the
 * slab's along that axis. */
ISOSLAB_INLINE double isoslab_index_term(const isoslab_grid *grid, const isoslab_grid_plane *cut,
                                         ISOSLAB_GLOBAL const void *coordinates, uint32_t axis,
                                         uint32_t index) {
  uint32_t skipped = axis == 0 ? grid->ox : axis == 1 ? grid->oy : grid->oz;
  return isoslab_plane_term(
      &cut->plane, axis,
      grid->layout == ISOSLAB_LAYOUT_IMAGE
          ? cut->shift[axis] + cut->scale[axis] * (cut->first[axis] + (int32_t)(skipped + index))
          : isoslab_coordinate_at(coordinates, grid->position_type == ISOSLAB_TYPE_DOUBLE, index));
}

/* Stores the distances of every `step`th sample of a row, from x up to `end`. */
ISOSLAB_INLINE void isoslab_fill_row(const isoslab_grid *grid, const isoslab_grid_plane *cut,
                                     const isoslab_field *field, uint32_t x, uint32_t end,
                                     uint32_t step, uint32_t y, uint32_t z,
                                     ISOSLAB_GLOBAL double *distances) {
  uint64_t row = isoslab_sample_index(grid, 0, y, z);
  if (grid->layout == ISOSLAB_LAYOUT_CURVILINEAR) {
    for (uint64_t at = row + x; at < row + end; at += step)
      distances[at] = isoslab_plane_distance(&cut->plane, field->axes[0],
                                             grid->position_type == ISOSLAB_TYPE_DOUBLE, at);
    return;
  }
  double of_y = isoslab_index_term(grid, cut, field->axes[1], 1, y),
         of_z = isoslab_index_term(grid, cut, field->axes[2], 2, z);
  for (; x < end; x += step)
    distances[row + x] =
        isoslab_plane_sum(isoslab_index_term(grid, cut, field->axes[0], 0, x), of_y, of_z);
}

#if ISOSLAB_ON_GPU
/* A group takes a row. A rectilinear grid's coordinates follow each other in `positions`. */
ISOSLAB_KERNEL void find_grid_distances(isoslab_grid grid, isoslab_grid_plane cut,
                                        ISOSLAB_GLOBAL const uint8_t *positions,
                                        ISOSLAB_GLOBAL double *distances) {
  uint64_t size = grid.layout != ISOSLAB_LAYOUT_RECTILINEAR   ? 0
                  : grid.position_type == ISOSLAB_TYPE_DOUBLE ? 8
                                                              : 4;
  const isoslab_field field = {
      0, {positions, positions + grid.nx * size, positions + (grid.nx + grid.ny) * size}, 0, 0};
  isoslab_fill_row(&grid, &cut, &field, isoslab_lane(), grid.nx, ISOSLAB_GROUP,
                   isoslab_group() % grid.ny, isoslab_group() / grid.ny, distances);
}
#endif

#endif
#endif
