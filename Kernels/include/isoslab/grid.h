/* Grids for distance fields that do not start from an image. Part of isoslab.h.
 *
 * Each function sets the dims, origin and spacing of a volume from isoslab_volume_defaults(). The
 * first and the last node of an axis lie on the box, and a lone node in its middle. */
#ifndef ISOSLAB_PUBLIC_GRID_H
#define ISOSLAB_PUBLIC_GRID_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_DEFAULT_PADDING 0.1

/* `bounds` has the lowest and the highest x, then y, then z. */
ISOSLAB_API isoslab_status isoslab_grid_in_box(isoslab_context *context, const double bounds[6],
                                               const int64_t dims[3], isoslab_volume *grid);

/* The box is that of the mesh's triangles, or of its points if it has none, grown on every side by
 * `padding` times its longest side. */
ISOSLAB_API isoslab_status isoslab_grid_around(isoslab_context *context, const isoslab_mesh *mesh,
                                               double padding, const int64_t dims[3],
                                               isoslab_volume *grid);

#ifdef __cplusplus
}
#endif

#endif
