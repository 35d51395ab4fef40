/* The grid of an image, as both of VTK's formats give it. */
#ifndef ISOSLAB_IO_VTK_IMAGE_H
#define ISOSLAB_IO_VTK_IMAGE_H

#include "volumes/source.h"

typedef struct vtk_grid {
  int64_t extent[6]; /* the first and the last point on each axis */
  double origin[3], spacing[3], direction[9];
} vtk_grid;

static inline vtk_grid vtk_default_grid(void) {
  return (vtk_grid){.spacing = {1, 1, 1}, .direction = {1, 0, 0, 0, 1, 0, 0, 0, 1}};
}

/* Sets the source's shape and geometry. The values of cells become samples at their centres. */
isoslab_status vtk_set_grid(isoslab_source *source, const vtk_grid *grid, isoslab_type type,
                            bool of_cells);

#endif
