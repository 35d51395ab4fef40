/* Reaches the simplifier's windows and tiles, which only large meshes have several of. */
#ifndef ISOSLAB_TEST_WINDOWS_H
#define ISOSLAB_TEST_WINDOWS_H

#include "isoslab.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Simplifies `triangles` in place, in slabs of `thickness` along z that overlap by half, up to
 * `top`. Those that go get a first id of UINT32_MAX. */
isoslab_status simplify_in_windows(isoslab_context *context, const float *points,
                                   uint32_t point_count, uint32_t *triangles,
                                   uint32_t triangle_count, double tolerance, double thickness,
                                   double top, uint32_t tile_points, double *error_bound);

#ifdef __cplusplus
}
#endif

#endif
