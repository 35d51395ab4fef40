/* Lays a grid over a box or around a mesh. */
#include "runtime/context.h"
#include "volume/inputs.h"

#include <math.h>

static isoslab_status fill_box(const double bounds[6], const int64_t dims[3], isoslab_volume *grid,
                               isoslab_fault *fault) {
  isoslab_volume checked;
  ISOSLAB_TRY(isoslab_adopt_extent(&checked, grid, fault));
  double finest = INFINITY;
  for (int axis = 0; axis < 3; ++axis) {
    const double low = bounds[2 * axis], high = bounds[2 * axis + 1];
    if (dims[axis] < 1)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the grid needs a node along %c",
                          "xyz"[axis]);
    if (!isfinite(high - low) || high < low || (high == low && dims[axis] > 1))
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "the grid would run from %g to %g along %c; give it more room", low, high,
                          "xyz"[axis]);
    grid->dims[axis] = dims[axis];
    grid->origin[axis] = dims[axis] > 1 ? low : low + (high - low) / 2;
    grid->spacing[axis] = dims[axis] > 1 ? (high - low) / (double)(dims[axis] - 1) : INFINITY;
    finest = fmin(finest, grid->spacing[axis]);
  }
  for (int axis = 0; axis < 3; ++axis)
    if (dims[axis] == 1)
      grid->spacing[axis] = isfinite(finest) ? finest : 1;
  return isoslab_adopt_extent(&checked, grid, fault);
}

static isoslab_status find_bounds(const isoslab_mesh *mesh, double bounds[6],
                                  isoslab_fault *fault) {
  const bool has_triangles = mesh->triangles && mesh->triangle_count > 0;
  if (!mesh->points || mesh->point_count == 0 ||
      (mesh->point_type != ISOSLAB_FLOAT32 && mesh->point_type != ISOSLAB_FLOAT64) ||
      (has_triangles && mesh->index_type != ISOSLAB_INT32 && mesh->index_type != ISOSLAB_INT64))
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                        "the mesh needs float32 or float64 points, and int32 or int64 ids");
  if (mesh->device)
    return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "the mesh must be in host memory, not on %s",
                        mesh->device);
  const uint64_t count = has_triangles ? 3 * mesh->triangle_count : mesh->point_count;
  for (uint64_t i = 0; i < count; ++i) {
    const uint64_t id = !has_triangles ? i
                        : mesh->index_type == ISOSLAB_INT32
                            ? (uint64_t)((const int32_t *)mesh->triangles)[i]
                            : (uint64_t)((const int64_t *)mesh->triangles)[i];
    if (id >= mesh->point_count)
      return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT,
                          "triangle %llu names a point that the mesh does not have",
                          (unsigned long long)i / 3);
    for (int axis = 0; axis < 3; ++axis) {
      const double position = mesh->point_type == ISOSLAB_FLOAT32
                                  ? ((const float *)mesh->points)[3 * id + axis]
                                  : ((const double *)mesh->points)[3 * id + axis];
      if (!isfinite(position))
        return ISOSLAB_FAIL(fault, ISOSLAB_ERROR_ARGUMENT, "point %llu is NaN or infinite",
                            (unsigned long long)id);
      if (i == 0 || position < bounds[2 * axis])
        bounds[2 * axis] = position;
      if (i == 0 || position > bounds[2 * axis + 1])
        bounds[2 * axis + 1] = position;
    }
  }
  return ISOSLAB_OK;
}

isoslab_status isoslab_grid_in_box(isoslab_context *context, const double bounds[6],
                                   const int64_t dims[3], isoslab_volume *grid) {
  if (!bounds || !dims || !grid)
    return isoslab_refuse_call(context, "the bounds, the dimensions or the grid is NULL");
  ISOSLAB_TRY(isoslab_begin_call(context));
  fill_box(bounds, dims, grid, &context->fault);
  return isoslab_end_call(context);
}

isoslab_status isoslab_grid_around(isoslab_context *context, const isoslab_mesh *mesh,
                                   double padding, const int64_t dims[3], isoslab_volume *grid) {
  if (!mesh || !dims || !grid)
    return isoslab_refuse_call(context, "the mesh, the dimensions or the grid is NULL");
  if (!(padding >= 0))
    return isoslab_refuse_call(context, "the padding must be at least 0");
  ISOSLAB_TRY(isoslab_begin_call(context));
  double bounds[6] = {0};
  if (find_bounds(mesh, bounds, &context->fault) == ISOSLAB_OK) {
    const double margin =
        padding * fmax(fmax(bounds[1] - bounds[0], bounds[3] - bounds[2]), bounds[5] - bounds[4]);
    for (int i = 0; i < 6; ++i)
      bounds[i] += i % 2 ? margin : -margin;
    fill_box(bounds, dims, grid, &context->fault);
  }
  return isoslab_end_call(context);
}
