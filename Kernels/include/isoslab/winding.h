/* Gives a surface that other code has contoured the winding, normals and gradients of Isoslab's
 * own. Part of isoslab.h.
 *
 * Make a slope array for the grid, let the other code interpolate it onto the surface as it would
 * any point array, and then orient the surface. */
#ifndef ISOSLAB_PUBLIC_WINDING_H
#define ISOSLAB_PUBLIC_WINDING_H

#include "../isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ISOSLAB_SLOPE_COMPONENTS 8

/* Takes x, y and z and a sample for each point, and stores ISOSLAB_SLOPE_COMPONENTS doubles for
 * each. So that no digits are lost, `centre` is near the points and `isovalue` near the samples. */
ISOSLAB_API void isoslab_make_slopes(const double *positions, const double *samples,
                                     uint64_t point_count, const double centre[3], double isovalue,
                                     double *slopes);

/* Turns the triangles towards lower values, and stores 3 floats a point in `normals` and in
 * `gradients`. A point without a triangle gets the direction of the edge that it lies on. If
 * `slopes` is NULL, the triangles stay as they are and `gradients` is not used. Fails with
 * ISOSLAB_ERROR_ARGUMENT if an id is no point's, or with ISOSLAB_ERROR_MEMORY. */
ISOSLAB_API isoslab_status isoslab_orient_surface(const double *points, const double *slopes,
                                                  uint64_t point_count, int64_t *triangles,
                                                  uint64_t triangle_count, float *normals,
                                                  float *gradients);

/* Finds where the two surfaces meet. `points` are float or double: first the own_count of Isoslab's
 * surface, and then the other's. The triangles are those of both. Stores in `merged` the point that
 * each becomes: itself, or an earlier one of Isoslab's from which only rounding parts it. If there
 * are `normals`, such a point gets the mean of both sides'. Fails as isoslab_orient_surface(). */
ISOSLAB_API isoslab_status isoslab_weld_seam(const void *points, isoslab_type point_type,
                                             uint64_t point_count, uint64_t own_count,
                                             const int64_t *triangles, uint64_t triangle_count,
                                             float *normals, int64_t *merged);

#ifdef __cplusplus
}
#endif

#endif
